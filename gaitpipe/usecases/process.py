"""Save the walks in clips as walk files, doing only what an earlier run hasn't done.

Each clip gets a folder with its walk files and, written last, its record. Workers only compute:
this process does all the writing, so a clip is recorded once however often a cluster tries it.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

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

_Job = tuple[Path, Record]
"""A clip and its record so far, which has a digest only if it is a whole result with the same settings."""


@dataclass(frozen=True)
class Processed:
    record: Record
    reused: bool
    """Whether an earlier run had done it."""


def process(inputs: Inputs, out: Path, runner: Runner) -> Iterator[Processed | Notice]:
    """Write the walks of each clip under `out`, yielding each clip's record in order, then the manifest."""
    clips, records = runner.clips(inputs, out=out), list[Record]()
    with exclusive(out, runner.cancel):
        check_replaceable(out / MANIFEST)
        earlier = records_in(out)
        work, vacated = _plan(clips, earlier, out, runner.pipeline.fingerprint)
        with closing(runner.map(_do, work)) as results:
            finished = runner.progress(results, "Processing", len(work))
            for (_, record), done in zip(work, finished, strict=True):
                record, files = (
                    (record.failed(done.reason), []) if isinstance(done, Failure) else done
                )
                if not records:
                    # An earlier manifest must not outlive its results, should this run be killed.
                    remove_ours(out, MANIFEST)
                # An input that can't be read today, as on a disk that isn't mounted, keeps its earlier walks.
                if record.digest and (
                    files is not None or record != earlier[Folder(record.folder)]
                ):
                    _store(record, files, out / record.folder)
                # A clip that was renamed, or moved to another person, must not stay under its old name too.
                for folder in vacated.pop(record.digest, []):
                    clear_ours(out / folder, _WALK_FILES, RECORD)
                records.append(record)
                yield from damage_notice(record.source, record.damage)
                yield Processed(record, reused=files is None)
        write_manifest(out, records)


def _plan(
    clips: list[Clip], earlier: Mapping[Folder, Record], out: Path, fingerprint: str
) -> tuple[list[_Job], dict[str | None, list[Folder]]]:
    """Return the work to do, and by their digests the folders of clips that have gone."""

    def came_from(folder: Folder, clip: Clip) -> bool:
        with suppress(UnreadableError):
            return earlier[folder].digest == _input_digest(clip.path)
        return False

    files = {
        folder: [out / folder / walk.file for walk in each.walks]
        for folder, each in earlier.items()
    }
    # A search finds these if the input is the output folder.
    results = {os.path.realpath(file) for each in files.values() for file in each}
    wanted = {clip: mirrored(clip) for clip in clips if os.path.realpath(clip.path) not in results}
    sources = {folder: each.path for folder, each in earlier.items()}
    folders, left = assign_folders(wanted, sources, came_from, may_nest=True)

    work, vacated = [], defaultdict(list)
    for clip, folder in folders.items():
        source, path = str(clip.path), os.path.realpath(clip.path)
        record = Record(source=source, path=path, folder=str(folder), fingerprint=fingerprint)
        if (
            (old := earlier.get(folder))
            and old.fingerprint == fingerprint
            and all(map(is_ours, files[folder]))
        ):
            record = replace(old, source=source, path=path, folder=str(folder))
        work.append((clip.path.absolute(), record))
    for folder in left:
        vacated[earlier[folder].digest].append(folder)
    return work, vacated


def _input_digest(path: Path) -> str:
    """Return a digest of all that a clip's result depends on: in an exported folder, its walk file too."""
    parts = [path, path / EXPORTED_WALK] if os.path.lexists(path / EXPORTED_WALK) else [path]
    return "+".join(map(content_digest, parts))


def _do(job: _Job, pipeline: Pipeline) -> tuple[Record, list[bytes] | None]:
    """Return the clip's record, and its walk files unless the earlier ones will do."""
    path, record = job
    try:
        if (digest := _input_digest(path)) == record.digest:
            return record, None
        outcome = read_clip(path, pipeline).credited_to(record.source)
        files = [encode_walk(walk) for walk in outcome.walks]
    except UnreadableError as error:
        return record.failed(error.reason), []
    except WalkFormatError as error:
        return record.failed(Reason("too_long", str(error))), []
    if outcome.unreadable:
        return record.failed(outcome.reason), []
    walks = tuple(
        WalkRecord.of(f"walk-{number}.npz", walk)
        for number, walk in enumerate(outcome.walks, start=1)
    )
    record = replace(record, digest=digest, status="walks" if walks else "no_walk", walks=walks)
    return replace(record, reason=outcome.reason, code=outcome.code, damage=outcome.damage), files


def _store(record: Record, files: list[bytes] | None, folder: Path) -> None:
    if files is not None:
        for name in (RECORD, *(walk.file for walk in record.walks)):
            check_replaceable(folder / name)
        remove_ours(folder, RECORD, _WALK_FILES)
        for walk, data in zip(record.walks, files, strict=True):
            write_bytes(folder / walk.file, data)
    record.save(folder)
