"""Take a name out of paths. Clips often lie in a folder named for their walker."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from .database import Database
from .names import LONGEST_NAME, name_key
from .records import Person
from .walks import Walks

BLANK = "[removed]"
"""Stands in a path for a name that has left the gallery."""

_SEPARATOR = re.compile(r"[ _.-](?=\w)")
"""What parts the words of a name."""
_PATH_OR_ADDRESS = re.compile(r"[/\\.~]|\w+:")
"""How a camera's name begins if it is the path of its folder, or its address."""

# These are pieces of patterns. `(?-i:...)` heeds case within a pattern that otherwise ignores it.
_ANY_SEPARATOR_OR_NONE = r"[ _.-]?"
_WORD_START = r"(?-i:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # It follows no letter, or is camelCase.
_WORD_END = r"(?-i:(?![a-z]))"
_NUMBER_END = r"(?![0-9])"
_FOLDER_START = r"(?<![^/\\])"
_FOLDER_END = r"(?=[/\\])"


def redact_sources(
    database: Database, person: Person, heir: Person | None, *, sparing: Sequence[str]
) -> None:
    """Take a name that has gone out of the paths of all walks and events.

    Args:
        person: Who had the name.
        heir: Whom they were merged into, or they themselves after a rename. In the heir's own
            paths, the heir's name takes the place of the old one.
        sparing: The names that are still enrolled.
    """
    if heir and _is_respelling(person, heir):
        in_others_paths: Callable[[str], str] = _unchanged
    else:
        in_others_paths = replacer(person.name, BLANK, sparing=sparing)
    in_heirs_paths = replacer(person.name, heir.name if heir else BLANK, sparing=sparing)

    def new_sources(table: str) -> dict[int, str]:
        """Return the sources that change, by the ids of their rows."""
        changed = {}
        for row in database.query(f"SELECT id, person, source FROM {table}"):
            source = row["source"]
            is_heirs = heir is not None and row["person"] == heir.id
            redacted = in_heirs_paths(source) if is_heirs else in_others_paths(source)
            if redacted != source:
                changed[row["id"]] = redacted
        return changed

    walks = Walks(database)
    for walk_id, source in new_sources("walks").items():
        walks.set_source(walk_id, source)
    for event_id, source in new_sources("events").items():
        database.query("UPDATE events SET source = ? WHERE id = ?", source, event_id)


def redact_cameras(database: Database, name: str, *, sparing: Sequence[str]) -> None:
    """Take a name out of those of the cameras that are called by their folder or address.

    A name that the user chose for a camera stays as it is.
    """
    redact = replacer(name, BLANK, sparing=sparing)
    for table, column in (("walks", "camera"), ("cameras", "name")):
        for row in database.query(f"SELECT DISTINCT {column} FROM {table}"):
            camera = row[column]
            if _PATH_OR_ADDRESS.match(camera):
                update = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                database.query(update, redact(camera), camera)


def replacer(name: str, new: str, *, sparing: Iterable[str] = ()) -> Callable[[str], str]:
    """Return a function that puts `new` for `name` in a path.

    Args:
        sparing: Names that stay whole though they contain `name`, as "Ann Lee" contains "Ann".
    """
    if not 0 < len(name_key(name)) <= LONGEST_NAME:
        return _unchanged  # Only older releases took such names.
    # The first alternative that matches wins, so the spared names go first.
    alternatives = [*_spared_patterns(name, sparing), f"(?P<name>{_pattern_in_paths(name)})"]
    pattern = re.compile("|".join(alternatives), re.IGNORECASE)
    words = _SEPARATOR.split(name)
    first_word = re.compile(re.escape(words[0]), re.IGNORECASE)

    def substitute(match: re.Match[str]) -> str:
        return new if match["name"] else match.group()

    def replace(path: str) -> str:
        composed_path = unicodedata.normalize("NFC", path)
        if not first_word.search(composed_path):
            return path  # Nearly every path ends here, and this search is many times quicker.
        replaced = pattern.sub(substitute, composed_path)
        return path if replaced == composed_path else replaced

    return replace


def _spared_patterns(name: str, others: Iterable[str]) -> list[str]:
    """Return a pattern for each of the other names that contains `name`, the longest first."""
    key = name_key(name)
    patterns = []
    for other in sorted(others, key=len, reverse=True):
        other_key = name_key(other)
        if key not in other_key or len(other) > LONGEST_NAME:
            continue
        if other_key == key:
            # Nothing but its exact spelling tells this name from the other.
            patterns.append(f"(?-i:{re.escape(other)})")
        else:
            patterns.append(_pattern_in_paths(other))
    return patterns


def _pattern_in_paths(name: str) -> str:
    """Return a pattern for a name as people write it in paths.

    It finds Ann Lee in `ann_lee2.mp4` and `withAnnLee.mp4`, but not Ann in `Annex`.
    """
    words = _ANY_SEPARATOR_OR_NONE.join(re.escape(word) for word in _SEPARATOR.split(name))
    if not any(char.isalpha() for char in name):
        # Clips and frames are numbered too, so a number is a name only where it is a whole folder.
        return _FOLDER_START + words + _FOLDER_END
    end = _NUMBER_END if name[-1].isdigit() else _WORD_END
    return _WORD_START + words + end


def _is_respelling(before: Person, after: Person) -> bool:
    """Whether someone has kept their name and changed only its spelling, such as its case."""
    return before.id == after.id and name_key(before.name) == name_key(after.name)


def _unchanged(path: str) -> str:
    return path
