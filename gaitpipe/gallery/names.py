"""How names are spelt and compared, and how one is taken out of a path."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from ..addresses import public
from ..errors import GaitpipeError

LONGEST_NAME = 200
BLANK = "[removed]"
"""Stands in a path for a name that has left the gallery."""

_SEPARATOR = re.compile(r"[ _.-](?=\w)")
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f]")
"""The letters and marks that show nothing, besides Unicode's control and format characters."""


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
    """Return a camera's name as the gallery stores it. A camera may be called by its address or folder."""
    if not name.strip():
        raise GaitpipeError("A camera's name can't be empty.")
    return composed(public(name) if "://" in name else name)


def composed(name: str) -> str:
    """macOS spells the accents in folder names otherwise than a keyboard does."""
    return storable(unicodedata.normalize("NFC", name).strip())


def name_key(name: str) -> str:
    """What is the same for all spellings of a name, whatever their case, Unicode form and spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
    spaced = " ".join(_INVISIBLE.sub("", folded).split())
    if not spaced.isprintable():
        spaced = "".join(
            each for each in spaced if unicodedata.category(each) not in ("Cc", "Cf")
        ).strip()
    return storable(spaced)


def storable(text: str) -> str:
    """File names that aren't valid Unicode reach Python as lone surrogates, which SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()


def replacer(name: str, new: str, *, sparing: Iterable[str] = ()) -> Callable[[str], str]:
    """Return a function that puts `new` for `name` in a path, except within the names of `sparing`."""
    key = name_key(name)
    if not 0 < len(key) <= LONGEST_NAME:
        return str  # Only older releases took such names.
    spared = [
        f"(?-i:{re.escape(other)})" if name_key(other) == key else _in_paths(other)
        for other in sorted(sparing, key=len, reverse=True)
        if key in name_key(other) and len(other) <= LONGEST_NAME
    ]
    pattern = re.compile("|".join([*spared, f"({_in_paths(name)})"]), re.IGNORECASE)
    first_word = re.compile(re.escape(_SEPARATOR.split(name)[0]), re.IGNORECASE)

    def replace(path: str) -> str:
        whole = unicodedata.normalize("NFC", path)
        if not first_word.search(whole):
            return path  # Nearly every path ends here, and this search is many times quicker.
        changed = pattern.sub(lambda found: new if found[1] else found[0], whole)
        return path if changed == whole else changed

    return replace


def _in_paths(name: str) -> str:
    """A pattern for a name as people write it in paths: Ann Lee in `ann_lee2.mp4`, but not Ann in `Annex`."""
    words = r"[ _.-]?".join(map(re.escape, _SEPARATOR.split(name)))
    if not any(map(str.isalpha, name)):
        # Clips and frames are numbered too, so a number is a name only where it is a whole folder.
        return rf"(?<![^/\\]){words}(?=[/\\])"
    return rf"(?-i:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])){words}(?-i:(?![{'0-9' if name[-1].isdigit() else 'a-z'}]))"
