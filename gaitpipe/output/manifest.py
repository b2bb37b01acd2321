"""What `process` and `export` record of each input, and the files that hold those records."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

from .files import is_ours, write_text

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
REGISTER = ".gaitpipe-export"
"""The file that remembers an export's layout, and whose each place is."""
RECORD = "outcome.json"


@dataclass(frozen=True, kw_only=True)
class WalkRecord:
    file: str
    """The walk file's name in the record's folder."""
    start: float
    end: float
    heading: str
    quality: float


@dataclass(frozen=True, kw_only=True)
class Record:
    source: str
    """The input's path as it was given."""
    path: str
    """The same, with links and the working folder resolved."""
    folder: str
    """Where its walk files are, under the output folder, with `/` between parts."""
    digest: str | None = None
    """Of its content. None if it is unreadable, which is never final: every run tries it again."""
    fingerprint: str
    """Of the settings and the extractor."""
    status: Literal["walks", "no_walk", "unreadable"]
    reason: str | None = None
    code: str | None = None
    """The reason's."""
    damage: str | None = None
    walks: tuple[WalkRecord, ...] = ()

    def save(self, folder: Path) -> None:
        _write_json(folder / RECORD, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return the record in a clip's folder, if this format's `save` wrote it and it is unchanged."""
        if not is_ours(folder / RECORD):
            return None
        try:
            fields = json.loads((folder / RECORD).read_bytes())
            if fields.pop("format") != FORMAT_VERSION:
                return None
            return cls(**fields | {"walks": tuple(WalkRecord(**walk) for walk in fields["walks"])})
        except (KeyError, TypeError, ValueError):
            return None


def write_manifest(out: Path, records: Iterable[Record]) -> None:
    _write_json(out / MANIFEST, {"inputs": [asdict(record) for record in records]})


def sources_of(out: Path) -> list[Path]:
    """The real paths of the clips that `process` or `export` has written results of into `out`."""
    sources = []
    if is_ours(out / MANIFEST):
        sources += [record["path"] for record in json.loads((out / MANIFEST).read_bytes())["inputs"]]
    if is_ours(out / REGISTER):
        sources += json.loads((out / REGISTER).read_bytes())["homes"]
    return list(map(Path, sources))


def _write_json(path: Path, fields: dict[str, object]) -> None:
    write_text(path, json.dumps({"format": FORMAT_VERSION} | fields, indent=2, ensure_ascii=False) + "\n")
