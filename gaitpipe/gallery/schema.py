"""The tables of the current gallery format, and the values that go into them."""

import hashlib
import re
from pathlib import Path

FORMAT_VERSION = 4
APPLICATION_ID = int.from_bytes(b"GAIT")

RANDOM_TOKEN = "lower(hex(randomblob(16)))"
PADDING = "zeroblob((SELECT page_size FROM pragma_page_size))"
"""Goes before masks, pictures and samples in a row, and pushes them onto overflow pages.

SQLite zeroes those when a row is deleted, and never copies them. It does copy the start of a row
from page to page, and leaves the old copies behind.
"""


def read_statements(name: str) -> list[str]:
    """Return the statements of a file in sql/ as a gallery stores them: one line, no comments."""
    text = (Path(__file__).parent / f"sql/{name}.sql").read_text(encoding="utf-8")
    words = re.sub("--.*", "", text).split()
    line = " ".join(words).replace("( ", "(").replace(" )", ")")
    return line.removesuffix(";").split("; ")


SCHEMA = read_statements(f"format-{FORMAT_VERSION}")
"""A file's schema must equal this, so any change to it is a new format."""


def derived_id(content: object) -> int:
    """Return an id that follows from `content`, and is small enough for JavaScript (52 bits)."""
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    return int(digest[:13], 16)


def as_id(number: int) -> int:
    """Return a user's number as an id to look up. One too large for SQLite then matches nothing."""
    return number if abs(number) < 2**63 else -1
