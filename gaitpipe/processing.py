"""Turn clips into walk files, doing only what an earlier run hasn't done.

Each clip gets a folder with its walk files and, written last, its record. Workers only compute:
this process does all the writing, so a clip is recorded once however often a cluster tries it.
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .batch import Failure, map_clips
from .inputs import EXPORTED_WALK, Clip, content_digest
from .manifest import MANIFEST, RECORD, Record, WalkRecord, write_manifest
from .output import check_replaceable, is_ours, make_folder, remove_ours, write_bytes
from .reading import read_clip
from .stages.decode import UnreadableError
from .walkfile import WalkFormatError, encode_walk

if TYPE_CHECKING:
    from .pipeline import Pipeline


@dataclass(frozen=True)
class Processed:
    record: Record
    reused: bool
    """Whether an earlier run had done it."""


@dataclass(frozen=True)
class _Job:
    path: Path
    blank: Record
    """The clip's record before anything is known of its content."""
    earlier: Record | None
    """A complete result that an earlier run got with the same settings."""


@dataclass(frozen=True)
class _Done:
    record: Record
    walk_files: Sequence[bytes] = ()
    reused: bool = False


def process(
    clips: Iterable[Clip],
    out: Path,
    pipeline: "Pipeline",
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Processed]:
    """Write the walks of each clip under `out`, yielding each clip's record in order, then the manifest.

    Get `clips` from `find_clips(inputs, exclude=[out])`. The options are those of `map_clips`.
    """
    check_replaceable(out / MANIFEST)
    work = _plan(clips, out, fingerprint=pipeline.fingerprint)
    make_folder(out)
    records: list[Record] = []
    with closing(map_clips(_do, work, pipeline, jobs=jobs, scheduler=scheduler)) as results:
        for job, result in zip(work, results, strict=True):
            done = _failed(job, result.reason) if isinstance(result, Failure) else result
            if not records:
                # An earlier manifest must not outlive the results it describes, should this run be killed.
                remove_ours(out, MANIFEST)
            _store(done, job, out)
            records.append(done.record)
            yield Processed(done.record, done.reused)
    write_manifest(out, records)


def _plan(clips: Iterable[Clip], out: Path, *, fingerprint: str) -> list[_Job]:
    work = []
    taken: set[str] = set()
    real_out = os.path.realpath(out)
    for clip in clips:
        path = os.path.realpath(clip.path)
        if Path(path).is_relative_to(real_out) and _is_result(clip.path):
            continue
        folder, earlier = _choose_folder(clip, out, taken)
        if earlier and not (
            earlier.fingerprint == fingerprint
            and all(is_ours(out / folder / walk.file) for walk in earlier.walks)
        ):
            earlier = None
        blank = Record(
            source=str(clip.path), path=path, folder=folder, fingerprint=fingerprint, status="unreadable"
        )
        work.append(_Job(clip.path.absolute(), blank, earlier))
    return work


def _is_result(path: Path) -> bool:
    """Whether `path` is a walk file from `process`, as are found when the input is also the output folder."""
    record = Record.load(path.parent)
    return record is not None and any(walk.file == path.name for walk in record.walks)


def _choose_folder(clip: Clip, out: Path, taken: set[str]) -> tuple[str, Record | None]:
    """Return the clip's folder under `out`, which no other clip of any run has, and the record in it."""
    name = clip.relative.name if os.path.isdir(clip.path) else clip.relative.stem  # noqa: PTH112
    wanted = (clip.relative.parent / (name.lstrip(".") or "clip")).as_posix()
    number = 0
    while True:
        number += 1
        folder = wanted if number == 1 else f"{wanted}~{number}"
        # Windows and macOS take names that differ in case or in the spelling of accents for one.
        key = unicodedata.normalize("NFC", folder).casefold()
        if key in taken:
            continue
        record = Record.load(out / folder)
        if record is None or _is_of(record, clip):
            taken.add(key)
            return folder, record


def _is_of(record: Record, clip: Clip) -> bool:
    """Whether a record is of this clip, where it is now or before it was moved."""
    if record.path == os.path.realpath(clip.path):
        return True
    try:
        return not os.path.lexists(record.path) and record.digest == _digest(clip.path)
    except UnreadableError:
        return False


def _digest(path: Path) -> str:
    """An exported folder's result depends on its walk file as well as on its frames."""
    parts = [path, path / EXPORTED_WALK] if os.path.lexists(path / EXPORTED_WALK) else [path]
    return "+".join(map(content_digest, parts))


def _do(job: _Job, pipeline: "Pipeline") -> _Done:
    try:
        digest = _digest(job.path)
    except UnreadableError as error:
        return _failed(job, str(error))
    if job.earlier and job.earlier.digest == digest:
        here = job.blank
        return _Done(
            replace(job.earlier, source=here.source, path=here.path, folder=here.folder), reused=True
        )

    outcome = read_clip(job.path, pipeline)
    if outcome.unreadable:
        return _failed(job, outcome.reason)
    try:
        files = [encode_walk(replace(walk, source=job.blank.source)) for walk in outcome.walks]
    except WalkFormatError as error:
        return _failed(job, str(error))
    walks = tuple(
        WalkRecord(
            file=f"walk-{number}.npz",
            start=walk.start,
            end=walk.end,
            heading=walk.heading,
            quality=float(walk.quality),
        )
        for number, walk in enumerate(outcome.walks, start=1)
    )
    record = replace(
        job.blank,
        digest=digest,
        status="walks" if walks else "no_walk",
        reason=outcome.reason,
        damage=outcome.damage,
        walks=walks,
    )
    return _Done(record, files)


def _failed(job: _Job, reason: str | None) -> _Done:
    return _Done(replace(job.blank, reason=reason))


def _store(done: _Done, job: _Job, out: Path) -> None:
    # An input that can't be read today, as on a disk that isn't mounted, keeps its earlier walks.
    if done.record.status == "unreadable" or (done.reused and done.record == job.earlier):
        return
    folder = out / done.record.folder
    if not done.reused:
        for name in (RECORD, *(walk.file for walk in done.record.walks)):
            check_replaceable(folder / name)
        remove_ours(folder, RECORD)
        remove_ours(folder, "walk-*.npz")
        for walk, data in zip(done.record.walks, done.walk_files, strict=True):
            write_bytes(folder / walk.file, data)
    done.record.save(folder)
