"""Say what a failure of SQLite, or of the disk, means for the gallery's user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import GaitpipeError

UNAVAILABLE = ("no_gallery", "gallery_busy", "gallery_unreachable")
"""The codes of the errors that say that a gallery can't be reached just now."""

NOT_A_GALLERY = "is not a gaitpipe gallery. Check the path, or choose another name."

_PRIMARY_CODE = 0xFF
"""The bits of SQLite's extended result code that give the kind of failure."""


class _Failure(NamedTuple):
    code: str
    problem: str


_FAILURES = {
    sqlite3.SQLITE_BUSY: _Failure(
        "gallery_busy", "is in use by another program. Try again when that has finished."
    ),
    sqlite3.SQLITE_FULL: _Failure(
        "disk_full", "can't be changed because the disk is full. Free some space."
    ),
    sqlite3.SQLITE_IOERR: _Failure(
        "gallery_unreachable", "can't be read or written. Check the disk's free space."
    ),
    sqlite3.SQLITE_READONLY: _Failure(
        "gallery_read_only", "is read-only. Make it and its folder writable."
    ),
    sqlite3.SQLITE_CANTOPEN: _Failure(
        "gallery_unreachable", "can't be opened. Check its and its folder's permissions."
    ),
    sqlite3.SQLITE_NOTADB: _Failure("error", NOT_A_GALLERY),
}


def gallery_error(label: str, problem: str, code: str = "error") -> GaitpipeError:
    """Return an error whose sentence begins with what the gallery is called."""
    return GaitpipeError(f"{label} {problem}", code)


def damage_error(label: str, detail: object) -> GaitpipeError:
    remedy = "Restore it from a backup, or enrol everyone into a new gallery."
    return gallery_error(label, f"is damaged ({detail}). {remedy}")


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Turn the failures of SQLite and of the disk into errors that name the gallery."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise  # This is a bug in the caller, and says nothing about the file.
    except sqlite3.DatabaseError as error:
        failure = _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE)
        if failure is None:
            raise damage_error(label, error) from error
        raise gallery_error(label, failure.problem, failure.code) from error
    except OSError as error:
        problem = f"can't be opened ({error.strerror}). Check the path and its permissions."
        raise gallery_error(label, problem, "gallery_unreachable") from error
