"""The phones and computers that are paired with a gallery's app.

Each device and each pairing code is a file, named by the SHA-256 of its secret. So no secret is stored, and
any number of programs may pair and revoke at once.
"""

import hashlib
import re
import secrets
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from .errors import GaitpipeError

CODE_MINUTES = 10
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
"""Leaves out the letters and digits that look alike."""
_CODE_GROUPS = 3
"""Of four characters each. That is 59 bits, too many to be guessed in the time that a code lasts."""
_ID_LENGTH = 8
_LONGEST_NAME = 60


class Device(NamedTuple):
    id: str
    name: str
    paired: datetime


class Devices:
    def __init__(self, gallery: Path) -> None:
        self._folder = gallery.with_name(f"{gallery.name}.devices")

    def all(self) -> list[Device]:
        """The earliest first."""
        found = filter(None, map(_read, self._folder.glob("*.device")))
        return sorted(found, key=lambda device: device.paired)

    def signed_in_by(self, secret: str) -> Device | None:
        return _read(self._file(secret, "device"))

    def new_code(self) -> str:
        """Return a code that pairs one device. Any earlier one stops working."""
        for earlier in self._folder.glob("*.code"):
            earlier.unlink(missing_ok=True)
        groups = ["".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(_CODE_GROUPS)]
        self._write(self._file("".join(groups), "code"), "")
        return "-".join(groups)

    def accepts(self, code: str) -> bool:
        """Whether a code can still pair a device."""
        with suppress(FileNotFoundError):
            return time.time() - self._code_file(code).stat().st_mtime < 60 * CODE_MINUTES
        return False

    def pair(self, code: str, name: str) -> str:
        """Use up the code, and return the new device's secret."""
        is_fresh = self.accepts(code)
        with suppress(FileNotFoundError):
            self._code_file(code).unlink()
            if is_fresh:
                secret = secrets.token_urlsafe(32)
                self._write(
                    self._file(secret, "device"),
                    " ".join(name.split())[:_LONGEST_NAME] or "Unnamed",
                )
                return secret
        raise GaitpipeError(
            f"That code is wrong, used, or over {CODE_MINUTES} minutes old. Get a new one.",
            "bad_code",
        )

    def revoke(self, device_id: str) -> None:
        files = [
            file for file in self._folder.glob("*.device") if file.name[:_ID_LENGTH] == device_id
        ]
        if not files:
            raise GaitpipeError(f"No paired device has the id {device_id!r}.", "no_such_device")
        for file in files:
            file.unlink(missing_ok=True)

    def _code_file(self, code: str) -> Path:
        return self._file(re.sub(r"[\s-]", "", code.upper()), "code")

    def _file(self, secret: str, kind: str) -> Path:
        return (
            self._folder / f"{hashlib.sha256(secret.encode(errors='replace')).hexdigest()}.{kind}"
        )

    def _write(self, file: Path, text: str) -> None:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            file.touch(0o600, exist_ok=False)
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise GaitpipeError(
                f"{self._folder} can't be written ({error.strerror}). Check its permissions and the disk."
            ) from error


def _read(file: Path) -> Device | None:
    with suppress(FileNotFoundError):
        paired = datetime.fromtimestamp(file.stat().st_mtime).astimezone()
        return Device(file.name[:_ID_LENGTH], file.read_text(encoding="utf-8"), paired)
    return None
