"""The phones and computers that are paired with a gallery's app.

Each device and each pairing code is a file, named by the SHA-256 of its secret. So no secret is
stored, and any number of programs may pair and revoke at once.
"""

import hashlib
import re
import secrets
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from .errors import GaitpipeError

CODE_MINUTES = 10
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
"""Leaves out the letters and digits that look alike."""
_CODE_GROUPS = 3
_GROUP_LENGTH = 4
"""A code thus has 59 bits, too many to be guessed in the time that it lasts."""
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
        """Return the paired devices, the earliest first."""
        devices = []
        for file in self._folder.glob("*.device"):
            device = _read(file)
            if device:
                devices.append(device)
        return sorted(devices, key=lambda device: device.paired)

    def signed_in_by(self, secret: str) -> Device | None:
        return _read(self._file(secret, "device"))

    def new_code(self) -> str:
        """Return a code that pairs one device. Any earlier one stops working."""
        for earlier in self._folder.glob("*.code"):
            earlier.unlink(missing_ok=True)
        groups = [_random_group() for _ in range(_CODE_GROUPS)]
        self._write(self._file("".join(groups), "code"), "")
        return "-".join(groups)

    def accepts(self, code: str) -> bool:
        """Whether a code can still pair a device."""
        try:
            created = self._code_file(code).stat().st_mtime
        except FileNotFoundError:
            return False
        return time.time() - created < 60 * CODE_MINUTES

    def pair(self, code: str, name: str) -> str:
        """Use up the code, and return the new device's secret."""
        if not self._use_up(code):
            raise GaitpipeError(
                f"That code is wrong, used, or over {CODE_MINUTES} minutes old. Get a new one.",
                "bad_code",
            )
        secret = secrets.token_urlsafe(32)
        one_line = " ".join(name.split())
        self._write(self._file(secret, "device"), one_line[:_LONGEST_NAME] or "Unnamed")
        return secret

    def revoke(self, device_id: str) -> None:
        files = [file for file in self._folder.glob("*.device") if _id_of(file) == device_id]
        if not files:
            raise GaitpipeError(f"No paired device has the id {device_id!r}.", "no_such_device")
        for file in files:
            file.unlink(missing_ok=True)

    def _use_up(self, code: str) -> bool:
        """Delete a code, and say whether it was good. Only one of two who try at once succeeds."""
        is_fresh = self.accepts(code)
        try:
            self._code_file(code).unlink()
        except FileNotFoundError:
            return False
        return is_fresh

    def _code_file(self, code: str) -> Path:
        return self._file(re.sub(r"[\s-]", "", code.upper()), "code")

    def _file(self, secret: str, kind: str) -> Path:
        digest = hashlib.sha256(secret.encode(errors="replace")).hexdigest()
        return self._folder / f"{digest}.{kind}"

    def _write(self, file: Path, text: str) -> None:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            file.touch(0o600, exist_ok=False)
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise GaitpipeError(
                f"{self._folder} can't be written ({error.strerror}). "
                "Check its permissions and the disk."
            ) from error


def _random_group() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_LENGTH))


def _id_of(file: Path) -> str:
    return file.name[:_ID_LENGTH]


def _read(file: Path) -> Device | None:
    """Return the device that a file stands for, or None if there is no such file."""
    try:
        paired = datetime.fromtimestamp(file.stat().st_mtime).astimezone()
        name = file.read_text(encoding="utf-8")
    except FileNotFoundError:
        return None
    return Device(_id_of(file), name, paired)
