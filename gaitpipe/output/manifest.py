"""What `process` and `export` record of each input, and the files that hold those records."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, Self

from ..stages.reason import Reason, code_of
from ..stages.walk import Walk
from .files import is_ours, write_text
from .folders import Folder

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
REGISTER = ".gaitpipe-export"
"""The file that remembers an export's layout, and whose each place is."""
RECORD = "outcome.json"


@dataclass(frozen=True)
class WalkRecord:
    file: str
    """The walk file's name in the record's folder."""
    start: float
    end: float
    heading: str
    quality: float
    cadence: float | None = None
    speed: float | None = None
    step_length: float | None = None
    unmeasured: str | None = None
    """Why any of those three is None."""
    unmeasured_code: str | None = None

    @classmethod
    def of(cls, file: str, walk: Walk) -> Self:
        cadence, speed, step_length = map(_rounded, (walk.cadence, walk.speed, walk.step_length))
        facts = file, walk.start, walk.end, walk.heading, float(walk.quality)
        return cls(*facts, cadence, speed, step_length, walk.unmeasured, code_of(walk.unmeasured))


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
    status: Literal["walks", "no_walk", "unreadable"] = "unreadable"
    reason: str | None = None
    code: str | None = None
    """The reason's."""
    damage: str | None = None
    walks: tuple[WalkRecord, ...] = ()

    def save(self, folder: Path) -> None:
        _write_json(folder / RECORD, asdict(self))

    def failed(self, reason: Reason | None) -> Self:
        """The record of the same input when it can't be read."""
        blank = replace(self, digest=None, status="unreadable", damage=None, walks=())
        return replace(blank, reason=reason, code=code_of(reason))


def records_in(out: Path) -> dict[Folder, Record]:
    """The records of this format that earlier runs have saved, and that are unchanged."""
    records = {}
    for file in filter(is_ours, sorted(out.rglob(RECORD))):
        with suppress(KeyError, TypeError, ValueError):
            fields = json.loads(file.read_bytes())
            if fields.pop("format") == FORMAT_VERSION:
                fields["walks"] = tuple(WalkRecord(**walk) for walk in fields["walks"])
                records[Folder(file.parent.relative_to(out).as_posix())] = Record(**fields)
    return records


def write_manifest(out: Path, records: Iterable[Record]) -> None:
    _write_json(out / MANIFEST, {"inputs": [asdict(record) for record in records]})


def sources_of(out: Path) -> list[Path]:
    """The real paths of the clips that `process` or `export` has written results of into `out`."""
    sources = []
    if is_ours(out / MANIFEST):
        sources += [
            record["path"] for record in json.loads((out / MANIFEST).read_bytes())["inputs"]
        ]
    if is_ours(out / REGISTER):
        sources += json.loads((out / REGISTER).read_bytes())["homes"]
    return list(map(Path, sources))


def _rounded(measure: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(measure) else round(measure, 3)


def _write_json(path: Path, fields: dict[str, object]) -> None:
    write_text(
        path, json.dumps({"format": FORMAT_VERSION} | fields, indent=2, ensure_ascii=False) + "\n"
    )
