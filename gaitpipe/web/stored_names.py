"""Store an upload under a name that the file system keeps, and get its given name back.

A folder's name may be a person's. Windows drops the last dot of `Jr.`, refuses `"Bo"`, and takes
`Con` for a device. So there, each such character is stored as a private-use character that stands
for it. Elsewhere names are stored as they are.
"""

import re
import sys

ON_WINDOWS = sys.platform == "win32"

_TROUBLESOME = re.compile(
    r"""
    [<>:"|?*\x01-\x1f]                                      # A character that is refused,
    | [.\ ]\Z                                               # one that is dropped from the end,
    | ^(?=(con|prn|aux|nul|com\d|lpt\d)\ *(\.|\Z)).         # or the first of a device's name.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PRIVATE_USE = 0xF000
"""What is added to an ASCII character's code to make its stand-in."""
_ORIGINALS = {_PRIVATE_USE + code: code for code in range(1, 128) if chr(code) not in "/\\"}


def stored_name(given: str) -> str:
    """Return the name on disk of one file or folder."""
    if not ON_WINDOWS:
        return given
    return _TROUBLESOME.sub(lambda match: chr(_PRIVATE_USE + ord(match[0])), given)


def given_name(stored: str) -> str:
    """Undo `stored_name`, for a name or a whole path."""
    if not ON_WINDOWS:
        return stored
    return stored.translate(_ORIGINALS)
