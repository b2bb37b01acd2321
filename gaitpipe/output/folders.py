"""Give each clip a folder for its results: its own, and the same one in every run."""

import os
import re
import unicodedata
from collections import defaultdict
from itertools import chain, count
from pathlib import Path

from ..inputs import EXPORTED_WALK, Clip, content_digest
from ..stages.decode import UnreadableError
from .manifest import RECORD, Record


class ResultFolders:
    """Folders under `out` mirror the inputs. Where two clips have one name, the later gets `name~2`."""

    def __init__(self, out: Path) -> None:
        self._taken: set[str] = set()
        self._walk_files: set[str] = set()
        self._unclaimed: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        for file in sorted(out.rglob(RECORD)):
            if record := Record.load(file.parent):
                folder = file.parent.relative_to(out).as_posix()
                self._taken.add(_key(folder))
                self._unclaimed[_family(folder)][folder] = record
                self._walk_files.update(os.path.realpath(file.parent / walk.file) for walk in record.walks)

    def holds(self, path: Path) -> bool:
        """Whether `path` is one of the results, which a search finds if the input is the output folder."""
        return os.path.realpath(path) in self._walk_files

    def claim(self, clip: Clip) -> tuple[str, Record | None]:
        """Return the clip's folder, relative to `out`, and the record that an earlier run left there."""
        name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
        wanted = (clip.relative.parent / (name.lstrip(".") or "clip")).as_posix()
        earlier = self._unclaimed[_family(wanted)]
        folder = _find(clip, earlier)
        if folder is not None:
            return folder, earlier.pop(folder)
        candidates = chain([wanted], (f"{wanted}~{number}" for number in count(2)))
        folder = next(candidate for candidate in candidates if _key(candidate) not in self._taken)
        self._taken.add(_key(folder))
        return folder, None

    def orphans(self) -> dict[str | None, list[str]]:
        """Return the unclaimed folders whose clips are no longer where they were, by the clips' digests."""
        orphans = defaultdict(list)
        for records in self._unclaimed.values():
            for folder, record in records.items():
                if not os.path.lexists(record.path):
                    orphans[record.digest].append(folder)
        return orphans


def input_digest(path: Path) -> str:
    """Return a digest of all that a clip's result depends on: in an exported folder, its walk file too."""
    parts = [path, path / EXPORTED_WALK] if os.path.lexists(path / EXPORTED_WALK) else [path]
    return "+".join(map(content_digest, parts))


def _find(clip: Clip, records: dict[str, Record]) -> str | None:
    """Return the folder whose record is of this clip, where it is now or before it was moved."""
    path = os.path.realpath(clip.path)
    for folder, record in records.items():
        if record.path == path:
            return folder
    moved = {record.digest: folder for folder, record in records.items() if not os.path.lexists(record.path)}
    try:
        return moved.get(input_digest(clip.path)) if moved else None
    except UnreadableError:
        return None


def _key(folder: str) -> str:
    """Windows and macOS take names that differ in case, or in the spelling of accents, for one."""
    return unicodedata.normalize("NFC", folder).casefold()


def _family(folder: str) -> str:
    return re.sub(r"(~[0-9]+)+$", "", _key(folder))
