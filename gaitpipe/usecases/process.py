"""Save the walks in clips as walk files, doing only what an earlier run hasn't done.

Each clip gets a folder with its walk files and, written last, its record. Workers only compute:
this process does all the writing, so a clip is recorded once however often a cluster tries it.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..batch import Failure, Inputs, Runner
from ..batch.reading import read_clip
from ..inputs import EXPORTED_WALK, Clip, content_digest
from ..output.destinations import exclusive
from ..output.files import check_replaceable, clear_ours, is_ours, remove_ours, write_bytes
from ..output.folders import Folder, assign_folders, mirrored
from ..output.manifest import MANIFEST, RECORD, Record, WalkRecord, records_in, write_manifest
from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.decode import UnreadableError
from ..stages.reason import Reason
from ..walkfile import WalkFormatError, encode_walk
from .galleries import damage_notice

_WALK_FILES = "walk-*.npz"


@dataclass(frozen=True)
class Processed:
    """What came of one clip."""

    record: Record
    reused: bool
    """Whether an earlier run had done it."""


class _Job(NamedTuple):
    path: Path
    record: Record
    """An earlier run's record if that can be reused, or else a blank one, which has no digest."""


class _Done(NamedTuple):
    record: Record
    files: list[bytes] | None
    """The content of each walk file, or None if the earlier files will do."""


class _Plan(NamedTuple):
    jobs: list[_Job]
    vacated: dict[str | None, list[Folder]]
    """The folders of clips that have gone, by those clips' digests."""


def process(inputs: Inputs, out: Path, runner: Runner) -> Iterator[Processed | Notice]:
    """Write each clip's walks under `out` and yield its record. Then write the manifest."""
    clips = runner.clips(inputs, out=out)
    with exclusive(out, runner.cancel):
        check_replaceable(out / MANIFEST)
        earlier = records_in(out)
        jobs, vacated = _plan(clips, earlier, out, runner.pipeline.fingerprint)

        records: list[Record] = []
        with closing(runner.map(_do, jobs)) as results:
            finished = runner.progress(results, "Processing", len(jobs))
            for job, done in zip(jobs, finished, strict=True):
                if isinstance(done, Failure):
                    done = _failed(job, done.reason)
                if not records:
                    # An earlier manifest must not outlive its results, should this run be killed.
                    remove_ours(out, MANIFEST)
                _store(done, earlier, out)
                record = done.record
                # A clip that was renamed, or moved to another person, must leave its old folder.
                for folder in vacated.pop(record.digest, []):
                    clear_ours(out / folder, _WALK_FILES, RECORD)
                records.append(record)
                yield from damage_notice(record.source, record.damage)
                yield Processed(record, reused=done.files is None)
        write_manifest(out, records)


def _plan(
    clips: list[Clip], earlier: Mapping[Folder, Record], out: Path, fingerprint: str
) -> _Plan:
    """Give each clip its folder, and find which earlier results may be reused."""

    def came_from(folder: Folder, clip: Clip) -> bool:
        try:
            return earlier[folder].digest == _input_digest(clip.path)
        except UnreadableError:
            return False

    def walk_files(folder: Folder) -> list[Path]:
        return [out / folder / walk.file for walk in earlier[folder].walks]

    def is_reusable(folder: Folder) -> bool:
        if folder not in earlier or earlier[folder].fingerprint != fingerprint:
            return False
        return all(is_ours(file) for file in walk_files(folder))

    # If the output folder is itself an input, the search has found earlier results among the clips.
    results = {os.path.realpath(file) for folder in earlier for file in walk_files(folder)}
    wanted = {clip: mirrored(clip) for clip in clips if os.path.realpath(clip.path) not in results}
    earlier_paths = {folder: record.path for folder, record in earlier.items()}
    folders, left_behind = assign_folders(wanted, earlier_paths, came_from, may_nest=True)

    jobs = []
    for clip, folder in folders.items():
        source = str(clip.path)
        path = os.path.realpath(clip.path)
        if is_reusable(folder):
            record = replace(earlier[folder], source=source, path=path, folder=str(folder))
        else:
            record = Record(source=source, path=path, folder=str(folder), fingerprint=fingerprint)
        jobs.append(_Job(clip.path.absolute(), record))

    vacated = defaultdict(list)
    for folder in left_behind:
        vacated[earlier[folder].digest].append(folder)
    return _Plan(jobs, vacated)


def _input_digest(path: Path) -> str:
    """Return a digest of all that a clip's result depends on.

    For an exported folder, that is its walk file as well as its pictures.
    """
    digest = content_digest(path)
    if os.path.lexists(path / EXPORTED_WALK):
        digest += "+" + content_digest(path / EXPORTED_WALK)
    return digest


def _do(job: _Job, pipeline: Pipeline) -> _Done:
    """Read one clip, unless it is unchanged. This runs in a worker, and writes nothing."""
    try:
        digest = _input_digest(job.path)
        if digest == job.record.digest:
            return _Done(job.record, None)
        outcome = read_clip(job.path, pipeline).credited_to(job.record.source)
        files = [encode_walk(walk) for walk in outcome.walks]
    except UnreadableError as error:
        return _failed(job, error.reason)
    except WalkFormatError as error:
        return _failed(job, Reason("too_long", str(error)))
    if outcome.unreadable:
        return _failed(job, outcome.reason)

    walks = tuple(
        WalkRecord.of(f"walk-{number}.npz", walk)
        for number, walk in enumerate(outcome.walks, start=1)
    )
    record = replace(
        job.record,
        digest=digest,
        status="walks" if walks else "no_walk",
        reason=outcome.reason,
        code=outcome.code,
        damage=outcome.damage,
        walks=walks,
    )
    return _Done(record, files)


def _failed(job: _Job, reason: Reason | None) -> _Done:
    return _Done(job.record.failed(reason), [])


def _store(done: _Done, earlier: Mapping[Folder, Record], out: Path) -> None:
    """Write whatever is new of one clip's walk files and record."""
    record, files = done
    # An input that can't be read today, as on a disk that isn't mounted, keeps its earlier walks.
    if not record.digest:
        return
    folder = out / record.folder
    if files is None:
        # The walks are the same, but the clip may have been moved.
        if record != earlier[Folder(record.folder)]:
            record.save(folder)
        return

    check_replaceable(folder / RECORD)
    for walk in record.walks:
        check_replaceable(folder / walk.file)
    remove_ours(folder, RECORD, _WALK_FILES)
    for walk, content in zip(record.walks, files, strict=True):
        write_bytes(folder / walk.file, content)
    record.save(folder)
