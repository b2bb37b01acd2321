"""What a video's path says about its camera. These are only clues, which `assignment` weighs."""

import calendar
import re
from typing import NamedTuple, Self

from ...stages.decode.wall_clock import BLANK

_MONTH_NAMES = [*calendar.month_name[1:], *calendar.month_abbr[1:], "Sept"]
_CALENDAR_WORD = "|".join([*_MONTH_NAMES, *calendar.day_name, "AM", "PM"])
_MONTH = "(?:0[1-9]|1[0-2])"
_DATE = re.compile(
    "|".join(
        [
            BLANK,
            rf"(?<!\d)20\d\d[-_.Y]?{_MONTH}[-_.M\d]*",  # 2026-03, and whatever numbers follow.
            r"^(?:\d\d[-_.]?\d\d[-_.]?)?20\d\d$",  # 2026 and 14-03-2026.
            rf"^\d\d{_MONTH}[0-3]\d$",  # 260314.
            rf"(?i:^[-_., \d]*(?:(?:{_CALENDAR_WORD})[-_., \d]*)+$)",  # Saturday 14 March.
        ]
    )
)
_LETTER = r"[^\W\d_]"
_COUNTER = r"(?i:(?:clip|day|event|hour|rec(?:ord(?:ing)?)?|week)[-_ ]?\d)"
_PLAIN_NAME = re.compile(rf"(?!{_COUNTER}){_LETTER}\D*(?:\d\D*){{0,2}}")
"""A letter first, and two digits at most. Any other name may be a counter's, which keeps rising."""
_TERM = rf"{_LETTER}+(?:\d\d?(?!\d))?"
_WORD = re.compile(rf"\d+(?:\.\d+){{3}}|{_TERM}(?:[-_ ]{_TERM})*|\d+")
"""An IP address, a name such as `front_door` or `CAM1`, or a number."""


class PathClues(NamedTuple):
    """A path, cut into the parts that may name a camera.

    A word's position in `words` is called its *slot*.

    >>> clues = PathClues.of("Camera2/2026-03-14/007/front_door-12.mp4")
    >>> clues.lasting_folders
    ('Camera2',)
    >>> clues.words
    ('', '', '007', 'front_door', '12')
    >>> clues.numbered_slots
    (2,)
    """

    lasting_folders: tuple[str, ...]
    """The folders that a recorder will keep using: those with a plain name, or above a date."""
    words: tuple[str, ...]
    """One for each folder, with whatever else it says, and then the words of the file's name."""
    numbered_slots: tuple[int, ...]
    """The slots of folders such as `007`, which may number cameras, or count events or hours."""

    @classmethod
    def of(cls, path: str) -> Self:
        """Take apart a path that starts at the watched folder, and has its time blanked."""
        *folders, file_name = path.split("/")
        dated_slots = [slot for slot, folder in enumerate(folders) if _DATE.search(folder)]
        first_dated_slot = dated_slots[0] if dated_slots else 0

        lasting_folders = []
        words = []
        numbered_slots = []
        for slot, folder in enumerate(folders):
            if slot in dated_slots:
                without_date = _DATE.sub("/", folder)
                words.append("_".join(_WORD.findall(without_date)))
            elif is_temporary(folder):
                words.append("")
            elif slot < first_dated_slot or _PLAIN_NAME.fullmatch(folder):
                lasting_folders.append(folder)
                words.append("")
            else:
                numbered_slots.append(slot)
                words.append(folder)

        stem, _, _ = file_name.rpartition(".")
        words += _WORD.findall(stem)
        return cls(tuple(lasting_folders), tuple(words), tuple(numbered_slots))

    @property
    def names(self) -> list[str]:
        """All that the path says, apart from its numbers."""
        words = [word for word in self.words if not word.isdigit()]
        return [*self.lasting_folders, *words]

    def word(self, slot: int) -> str:
        """Return the word in a slot, or an empty one if the path has no such slot."""
        return self.words[slot] if slot < len(self.words) else ""

    def slots_that_differ(self, other: "PathClues") -> list[int]:
        slots = range(max(len(self.words), len(other.words)))
        return [slot for slot in slots if self.word(slot) != other.word(slot)]


def is_temporary(name: str) -> bool:
    """Whether a folder or a word says that a video is still being written."""
    return name.lower() in {"tmp", "temp", "incomplete", "partial"}


def find_label(label: str, path: str) -> int | None:
    """Return the position at which a path names a camera, or None if it doesn't.

    Each part of the label must be a whole folder, or a whole word in the file's name or beside a
    date. The path must have its time blanked.
    """
    *folders, file_name = path.split("/")
    # ZoneMinder numbers its events as it does its cameras, so an event's number is left out.
    if folders and folders[-1].isdigit():
        event = folders[-1]
        if file_name.startswith((f"{event}-", "incomplete.")):
            path = "/".join([*folders[:-1], ""])

    positions = []
    for part in label.split("/"):
        text = re.escape(part)
        as_folder = rf"(?<![^/]){text}(?=/)"
        as_word = rf"(?<![^\W_])(?<!{_LETTER}[-_ ]){text}(?![^\W_]|[-_ ]{_LETTER})"
        in_name_or_beside_date = rf"(?=[^/]*$|[^/]*(?:{BLANK}|20\d\d))"
        found = re.search(f"{as_folder}|{as_word}{in_name_or_beside_date}", path)
        if found is None:
            return None
        positions.append(found.start())
    return min(positions)
