"""The header of an HTTP or RTSP message, read as forgivingly as FFmpeg reads it."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

LONGEST_HEADER = 1 << 16
"""Bytes."""

_FIELD = re.compile(r"(?P<name>[\w-]+) *:(?P<value>.*)", re.ASCII)
_STATUS = re.compile(r"(?:HTTP/\S*|RTSP/\S*|ICY)\s+(?P<code>\d{3})\b", re.ASCII | re.IGNORECASE)
_FOLD = re.compile(r"\n[ \t]+")
"""An indented line goes on with the one before."""


class Field(NamedTuple):
    name: str
    value: str


@dataclass(frozen=True)
class MessageHeader:
    """All that comes before a message's body.

    Its text is Latin-1, in which any bytes come out as they went in.
    """

    first_line: str
    fields: tuple[Field, ...] = ()

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Read a header. Lines that are not fields are left out."""
        text = data.decode("latin-1").replace("\r", "").lstrip()
        first_line, *lines = _FOLD.sub(" ", text).split("\n")
        fields = []
        for line in lines:
            field = _FIELD.match(line)
            if field:
                fields.append(Field(field["name"], field["value"].strip(" \t")))
        return cls(first_line, tuple(fields))

    @property
    def status(self) -> int | None:
        """An answer's status code. It is None for anything else."""
        status = _STATUS.match(self.first_line)
        return int(status["code"]) if status else None

    @property
    def content_length(self) -> int | None:
        """The bytes of its body, if it says."""
        digits = re.match(r"[0-9]{1,20}", self.get("Content-Length"))
        return int(digits.group()) if digits else None

    def get_all(self, name: str) -> list[str]:
        return [field.value for field in self.fields if field.name.lower() == name.lower()]

    def get(self, name: str) -> str:
        """Return the value of the last field with this name, or an empty text."""
        values = self.get_all(name)
        return values[-1] if values else ""

    def with_field(self, name: str, value: str) -> Self:
        """Return a copy that ends with this field, and has no other of its name."""
        others = [field for field in self.fields if field.name.lower() != name.lower()]
        return replace(self, fields=(*others, Field(name, value)))

    def encode(self) -> bytes:
        lines = [self.first_line, *(f"{field.name}: {field.value}" for field in self.fields)]
        return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")
