"""What a video's path says besides its time. These are only clues: `roster` weighs them."""

import calendar
import re
from typing import NamedTuple, Self

from ...stages.decode.wall_clock import BLANK

_MONTHS = [*calendar.month_name[1:], *calendar.month_abbr[1:], "Sept"]
_CALENDAR = [*_MONTHS, *calendar.day_name, "AM", "PM"]
_MONTH = "(?:0[1-9]|1[0-2])"
_DATE = re.compile(
    "|".join(
        [
            BLANK,
            rf"(?<!\d)20\d\d[-_.Y]?{_MONTH}[-_.M\d]*",  # 2026-03, and whatever numbers follow.
            r"^(?:\d\d[-_.]?\d\d[-_.]?)?20\d\d$",  # 2026 and 14-03-2026.
            rf"^\d\d{_MONTH}[0-3]\d$",  # 260314.
            rf"(?i:^[-_., \d]*(?:(?:{'|'.join(_CALENDAR)})[-_., \d]*)+$)",  # Saturday 14 March.
        ]
    )
)
_LETTER = r"[^\W\d_]"
_COUNTED = r"(?i:(?:clip|day|event|hour|rec(?:ord(?:ing)?)?|week)[-_ ]?\d)"
_NAME = re.compile(rf"(?!{_COUNTED}){_LETTER}\D*(?:\d\D*){{0,2}}")
"""With more digits, or with one at its start, a folder may be one of an endless row."""
_TERM = rf"{_LETTER}+(?:\d\d?(?!\d))?"
_WORD = re.compile(rf"\d+(?:\.\d+){{3}}|{_TERM}(?:[-_ ]{_TERM})*|\d+")
"""An IP address, a name such as `front_door` or `CAM1`, or a number."""


class Clues(NamedTuple):
    """
    >>> Clues.of("Camera2/2026-03-14/007/front_door-12.mp4")
    Clues(place=('Camera2',), words=('', '', '007', 'front_door', '12'), numbered=(2,))
    """

    place: tuple[str, ...]
    """The folders that are sure to last: they have a plain name, or hold dated folders."""
    words: tuple[str, ...]
    """What else each folder says, and then the words of the file's name."""
    numbered: tuple[int, ...]
    """Which of the words are whole folders that may last, or may count events or hours."""

    @classmethod
    def of(cls, path: str) -> Self:
        """`path` starts at the watched folder, and has its time blanked."""
        *folders, name = path.split("/")
        dated = [index for index, folder in enumerate(folders) if _DATE.search(folder)]
        first_dated = dated[0] if dated else 0
        place, words, numbered = [], [], []
        for index, folder in enumerate(folders):
            if index in dated:
                words.append("_".join(_WORD.findall(_DATE.sub("/", folder))))
            elif is_temporary(folder):
                words.append("")
            elif index < first_dated or _NAME.fullmatch(folder):
                place.append(folder)
                words.append("")
            else:
                numbered.append(index)
                words.append(folder)
        words += _WORD.findall(name.rpartition(".")[0])
        return cls(tuple(place), tuple(words), tuple(numbered))

    @property
    def names(self) -> list[str]:
        """All that the path says, but for its numbers."""
        return [*self.place, *(word for word in self.words if not word.isdigit())]

    def word(self, slot: int) -> str:
        return self.words[slot] if slot < len(self.words) else ""


def is_temporary(name: str) -> bool:
    """Whether a folder or a word says that a video is still being written."""
    return name.lower() in {"tmp", "temp", "incomplete", "partial"}


def mention(label: str, path: str) -> int | None:
    """Return where a path, whose time is blanked, names a camera that has settings of its own."""
    *folders, name = path.split("/")
    # ZoneMinder numbers its events as it does its monitors.
    if folders and folders[-1].isdigit() and name.startswith((f"{folders[-1]}-", "incomplete.")):
        path = "/".join([*folders[:-1], ""])
    starts = []
    for part in map(re.escape, label.split("/")):
        as_folder = rf"(?<![^/]){part}(?=/)"
        as_word = rf"(?<![^\W_])(?<!{_LETTER}[-_ ]){part}(?![^\W_]|[-_ ]{_LETTER})"
        beside_time = rf"(?=[^/]*$|[^/]*(?:{BLANK}|20\d\d))"
        found = re.search(f"{as_folder}|{as_word}{beside_time}", path)
        if found is None:
            return None
        starts.append(found.start())
    return min(starts)
