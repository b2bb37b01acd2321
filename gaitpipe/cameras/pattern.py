"""The `pattern` setting, which says where the paths in a recorder's folder name their camera."""

import re

_WILDCARDS = {"{camera}": "([^/]+?)", "**": ".*", "*": "[^/]*?"}
"""The regular expression for each."""
_WILDCARD = re.compile(r"(\{camera\}|\*\*?)")


class Pattern:
    """A glob in which `{camera}` stands for the camera's name. It is matched against a path's end.

    >>> Pattern("*-{camera}-*").label("2026-03-14/07-2-20260314090000.mkv")
    '2'
    """

    def __init__(self, text: str) -> None:
        # Plain text and wildcards alternate in this list.
        parts = _WILDCARD.split(text)
        plain_texts = parts[::2]
        if not text or any("{" in plain for plain in plain_texts):
            raise ValueError("write {camera} for the camera's name and * for any other text")
        body = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
        self._expression = re.compile(f"(?:.*?/)??{body}")

    def label(self, path: str) -> str | None:
        """Return the camera that a path names, or None if the path doesn't fit.

        The label is empty if the pattern has no `{camera}`.
        """
        found = self._expression.fullmatch(path)
        return "/".join(found.groups()) if found else None
