"""The head of an HTTP or RTSP message, read as forgivingly as FFmpeg reads it."""

import re
from dataclasses import dataclass, replace
from typing import Self

LONGEST_HEAD = 1 << 16
"""Bytes."""

_HEADER = re.compile(r"([\w-]+) *:(.*)", re.ASCII)
_STATUS = re.compile(r"(?:HTTP/\S*|RTSP/\S*|ICY)\s+(\d{3})\b", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    """Its text is Latin-1, in which any bytes come out as they went in."""

    first_line: str
    headers: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Lines that are no headers are left out."""
        text = data.decode("latin-1").replace("\r", "").lstrip()
        first_line, *lines = re.sub(r"\n[ \t]+", " ", text).split("\n")
        headers = filter(None, map(_HEADER.match, lines))
        return cls(first_line, tuple((each[1], each[2].strip(" \t")) for each in headers))

    @property
    def status(self) -> int | None:
        """None unless it is an answer."""
        answer = _STATUS.match(self.first_line)
        return int(answer[1]) if answer else None

    @property
    def length(self) -> int | None:
        """The bytes of its body, if it says."""
        digits = re.match(r"[0-9]{1,20}", self.get("Content-Length"))
        return int(digits[0]) if digits else None

    def get_all(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name.lower()]

    def get(self, name: str) -> str:
        """Of several headers with this name, the last counts."""
        return ["", *self.get_all(name)][-1]

    def having(self, name: str, value: str) -> Self:
        """Return a copy that ends with this header, and has no other of its name."""
        others = [each for each in self.headers if each[0].lower() != name.lower()]
        return replace(self, headers=(*others, (name, value)))

    def encode(self) -> bytes:
        lines = [self.first_line, *(f"{name}: {value}" for name, value in self.headers)]
        return "\r\n".join([*lines, "", ""]).encode("latin-1")
