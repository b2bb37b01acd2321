"""Turn clips into walk files, doing only what an earlier run hasn't done.

Each clip gets a folder with its walk files and, written last, its record. Workers only compute:
this process does all the writing, so a clip is recorded once however often a cluster tries it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from .batch import Failure, map_clips
from .batch.reading import read_clip, with_source
from .inputs import EXPORTED_WALK, Clip, content_digest
from .output.destinations import exclusive
from .output.files import check_replaceable, clear_ours, is_ours, remove_ours, write_bytes
from .output.folders import Folder, Folders, mirrored
from .output.manifest import MANIFEST, RECORD, Record, WalkRecord, write_manifest
from .pipeline import Pipeline
from .stages.decode import UnreadableError
from .stages.reason import Reason, code_of
from .walkfile import WalkFormatError, encode_walk

_WALK_FILES = "walk-*.npz"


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
    pipeline: Pipeline,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cancel: Event | None = None,
) -> Iterator[Processed]:
    """Write the walks of each clip under `out`, yielding each clip's record in order, then the manifest.

    Get `clips` from `find_clips(inputs, exclude=[out])`. The options are those of `map_clips`.
    """
    with exclusive(out, cancel):
        check_replaceable(out / MANIFEST)
        work, vacated = _plan(clips, out, fingerprint=pipeline.fingerprint)
        with closing(
            map_clips(_do, work, pipeline, jobs=jobs, scheduler=scheduler, cancel=cancel)
        ) as results:
            yield from _record(zip(work, results, strict=True), vacated, out)


def _record(
    results: Iterable[tuple[_Job, _Done | Failure]], vacated: dict[str | None, list[Folder]], out: Path
) -> Iterator[Processed]:
    records: list[Record] = []
    for job, result in results:
        done = _failed(job, result.reason) if isinstance(result, Failure) else result
        if not records:
            # An earlier manifest must not outlive the results it describes, should this run be killed.
            remove_ours(out, MANIFEST)
        _store(done, job, out)
        # A clip that was renamed, or moved to another person, must not stay under its old name too.
        for folder in vacated.pop(done.record.digest, []):
            clear_ours(out / folder, _WALK_FILES, RECORD)
        records.append(done.record)
        yield Processed(done.record, done.reused)
    write_manifest(out, records)


def _plan(
    clips: Iterable[Clip], out: Path, *, fingerprint: str
) -> tuple[list[_Job], dict[str | None, list[Folder]]]:
    """Return the work to do, and by their digests the folders of clips that have gone."""
    records = {
        Folder(file.parent.relative_to(out).as_posix()): record
        for file in sorted(out.rglob(RECORD))
        if (record := Record.load(file.parent))
    }
    # A search finds these if the input is the output folder.
    results = {
        os.path.realpath(out / folder / walk.file) for folder, each in records.items() for walk in each.walks
    }

    def came_from(folder: Folder, clip: Clip) -> bool:
        try:
            return records[folder].digest == _input_digest(clip.path)
        except UnreadableError:
            return False

    folders = Folders({folder: each.path for folder, each in records.items()}, came_from, may_nest=True)
    work = []
    for clip in clips:
        if (path := os.path.realpath(clip.path)) in results:
            continue
        folder = folders.claim(clip, mirrored(clip))
        earlier = records.get(folder)
        reusable = (
            earlier
            and earlier.fingerprint == fingerprint
            and all(is_ours(out / folder / walk.file) for walk in earlier.walks)
        )
        blank = Record(
            source=str(clip.path),
            path=path,
            folder=folder.as_posix(),
            fingerprint=fingerprint,
            status="unreadable",
        )
        work.append(_Job(clip.path.absolute(), blank, earlier if reusable else None))
    vacated = defaultdict(list)
    for folder in folders.vacated():
        vacated[records[folder].digest].append(folder)
    return work, vacated


def _input_digest(path: Path) -> str:
    """Return a digest of all that a clip's result depends on: in an exported folder, its walk file too."""
    parts = [path, path / EXPORTED_WALK] if os.path.lexists(path / EXPORTED_WALK) else [path]
    return "+".join(map(content_digest, parts))


def _do(job: _Job, pipeline: Pipeline) -> _Done:
    try:
        digest = _input_digest(job.path)
    except UnreadableError as error:
        return _failed(job, error.reason)
    if job.earlier and job.earlier.digest == digest:
        here = job.blank
        return _Done(
            replace(job.earlier, source=here.source, path=here.path, folder=here.folder), reused=True
        )

    outcome = with_source(read_clip(job.path, pipeline), job.blank.source)
    if outcome.unreadable:
        return _failed(job, outcome.reason)
    try:
        files = [encode_walk(walk) for walk in outcome.walks]
    except WalkFormatError as error:
        return _failed(job, Reason("too_long", str(error)))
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
        code=outcome.code,
        damage=outcome.damage,
        walks=walks,
    )
    return _Done(record, files)


def _failed(job: _Job, reason: Reason | None) -> _Done:
    return _Done(replace(job.blank, reason=reason, code=code_of(reason)))


def _store(done: _Done, job: _Job, out: Path) -> None:
    # An input that can't be read today, as on a disk that isn't mounted, keeps its earlier walks.
    if done.record.status == "unreadable" or (done.reused and done.record == job.earlier):
        return
    folder = out / done.record.folder
    if not done.reused:
        for name in (RECORD, *(walk.file for walk in done.record.walks)):
            check_replaceable(folder / name)
        remove_ours(folder, RECORD)
        remove_ours(folder, _WALK_FILES)
        for walk, data in zip(done.record.walks, done.walk_files, strict=True):
            write_bytes(folder / walk.file, data)
    done.record.save(folder)
