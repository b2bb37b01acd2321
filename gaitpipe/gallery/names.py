"""How the names of people and cameras are spelt, compared and stored."""

import re
import unicodedata

from ..addresses import public
from ..errors import GaitpipeError

LONGEST_NAME = 200

_CONTROL_AND_FORMAT = ("Cc", "Cf")
"""Unicode's categories of the characters that show nothing."""
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f]")
"""The letters and marks outside those categories that show nothing either."""


def normalise_name(name: str) -> str:
    """Return a name as the gallery stores it, or raise if nobody can be given it."""
    if len(name) > LONGEST_NAME:
        raise GaitpipeError(
            f"The name {name[:20]!r}... is over {LONGEST_NAME} characters long. Shorten it."
        )
    if not name_key(name):
        raise GaitpipeError("A person's name can't be empty or invisible. Type a name.")
    if storable(name) != name:
        raise GaitpipeError(
            f"The name {name!a} is not valid Unicode. Rename the folder, or type the name."
        )
    return composed(name)


def normalise_camera(name: str) -> str:
    """Return a camera's name as the gallery stores it. If it is an address, secrets are cut out."""
    if not name.strip():
        raise GaitpipeError("A camera's name can't be empty.")
    if "://" in name:
        name = public(name)
    return composed(name)


def composed(name: str) -> str:
    """Return a name stripped, and with each accent joined to its letter, as a keyboard types it.

    In the names of folders, macOS writes the two apart.
    """
    return storable(unicodedata.normalize("NFC", name).strip())


def name_key(name: str) -> str:
    """Return the text that all spellings of a name share, whatever their case, form and spacing."""
    decomposed = unicodedata.normalize("NFKD", name)
    folded = unicodedata.normalize("NFKC", decomposed.casefold())
    words = _INVISIBLE.sub("", folded).split()
    key = " ".join(words)
    if not key.isprintable():
        shown = [char for char in key if unicodedata.category(char) not in _CONTROL_AND_FORMAT]
        key = "".join(shown).strip()
    return storable(key)


def storable(text: str) -> str:
    """Return text with any lone surrogates escaped, since SQLite refuses them.

    Python puts them in the names of files that aren't valid Unicode.
    """
    return text.encode(errors="backslashreplace").decode()
