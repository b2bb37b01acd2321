"""Store an upload under a name that the file system keeps, and get its given name back.

A folder's name may be a person's. Windows drops the last dot of `Jr.`, refuses `"Bo"`, and takes
`Con` for a device. So there, each such character is stored as a private-use character that stands
for it. Elsewhere names are stored as they are.
"""

import re
import sys

ON_WINDOWS = sys.platform == "win32"

_DEVICES = r"con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]"
_TROUBLESOME = re.compile(
    rf"""
    [<>:"|?*\x01-\x1f]                  # A character that is refused,
    | [.\ ]\Z                           # one that is dropped from the end,
    | ^(?=({_DEVICES})\ *(\.|\Z)).      # or the first of a device's name.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PRIVATE_USE = 0xF000
"""What is added to an ASCII character's code to make its stand-in."""
_ESCAPE = chr(_PRIVATE_USE)
"""Goes before a stand-in that the given name itself holds, so that no two names become one."""
_STAND_IN = "[\uf000-\uf07f]"


def stored_name(given: str) -> str:
    """Return the name on disk of one file or folder."""
    if not ON_WINDOWS:
        return given
    escaped = re.sub(_STAND_IN, lambda match: _ESCAPE + match[0], given)
    return _TROUBLESOME.sub(lambda match: chr(_PRIVATE_USE + ord(match[0])), escaped)


def given_name(stored: str) -> str:
    """Undo `stored_name`, for a name or a whole path."""
    if not ON_WINDOWS:
        return stored
    return re.sub(f"{_ESCAPE}(?P<escaped>{_STAND_IN})|{_STAND_IN}", _given_character, stored)


def _given_character(match: re.Match[str]) -> str:
    return match["escaped"] or chr(ord(match[0]) - _PRIVATE_USE)
