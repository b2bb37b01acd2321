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
"""The file that remembers an export's layout, and which clip each of its folders is for."""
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
        return cls(
            file=file,
            start=walk.start,
            end=walk.end,
            heading=walk.heading,
            quality=float(walk.quality),
            cadence=_rounded(walk.cadence),
            speed=_rounded(walk.speed),
            step_length=_rounded(walk.step_length),
            unmeasured=walk.unmeasured,
            unmeasured_code=code_of(walk.unmeasured),
        )


@dataclass(frozen=True, kw_only=True)
class Record:
    """What came of processing one input."""

    source: str
    """The input's path as it was given."""
    path: str
    """The same, with links and the working folder resolved."""
    folder: str
    """Where its walk files are, under the output folder, with `/` between parts."""
    digest: str | None = None
    """A hash of its content. None if it is unreadable, in which case every run tries it again."""
    fingerprint: str
    """The `Pipeline.fingerprint` of the settings with which it was read."""
    status: Literal["walks", "no_walk", "unreadable"] = "unreadable"
    reason: str | None = None
    code: str | None = None
    """The reason's code."""
    damage: str | None = None
    walks: tuple[WalkRecord, ...] = ()

    def save(self, folder: Path) -> None:
        _write_json(folder / RECORD, asdict(self))

    def failed(self, reason: Reason | None) -> Self:
        """The record of the same input when it can't be read."""
        return replace(
            self,
            digest=None,
            status="unreadable",
            reason=reason,
            code=code_of(reason),
            damage=None,
            walks=(),
        )


def records_in(out: Path) -> dict[Folder, Record]:
    """The records of this format that earlier runs have saved, and that are unchanged."""
    records = {}
    for file in sorted(out.rglob(RECORD)):
        if not is_ours(file):
            continue
        with suppress(KeyError, TypeError, ValueError):
            fields = json.loads(file.read_bytes())
            if fields.pop("format") == FORMAT_VERSION:
                fields["walks"] = tuple(WalkRecord(**walk) for walk in fields["walks"])
                folder = Folder(file.parent.relative_to(out).as_posix())
                records[folder] = Record(**fields)
    return records


def write_manifest(out: Path, records: Iterable[Record]) -> None:
    _write_json(out / MANIFEST, {"inputs": [asdict(record) for record in records]})


def sources_of(out: Path) -> list[Path]:
    """Return the real paths of the clips whose results `process` or `export` wrote into `out`."""
    sources = []
    if is_ours(out / MANIFEST):
        manifest = json.loads((out / MANIFEST).read_bytes())
        sources += [Path(record["path"]) for record in manifest["inputs"]]
    if is_ours(out / REGISTER):
        register = json.loads((out / REGISTER).read_bytes())
        sources += [Path(source) for source in register["homes"]]
    return sources


def _rounded(measure: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(measure) else round(measure, 3)


def _write_json(path: Path, fields: dict[str, object]) -> None:
    text = json.dumps({"format": FORMAT_VERSION} | fields, indent=2, ensure_ascii=False)
    write_text(path, text + "\n")
