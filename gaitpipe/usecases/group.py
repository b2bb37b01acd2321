"""Sort the walks in any inputs into a folder for each person, ready to be renamed and enrolled.

A run may be repeated into the same folder, and respects what the user has done there meanwhile.
Each walk file's name ends in a key, which is made from the walk's content. By that key a later run
knows the walk, whatever its clip is called and wherever its file has been moved.
"""

import io
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from ..batch import AnyPath, Inputs, Runner
from ..grouping import Summary, group_summaries
from ..inputs import IGNORE_MARKER, UNGROUPED, Clip
from ..output.destinations import exclusive
from ..output.files import (
    check_replaceable,
    clear_ours,
    is_ours,
    safe_name,
    write_bytes,
    write_text,
)
from ..pipeline import Outcome, Pipeline
from ..progress import Notice, check_cancelled
from ..reports.groups import GroupsPage
from ..reports.pictures import colour_frames
from ..stages.decode import DecodedFrame
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk, save_walk
from .galleries import damage_notice

PAGE = "index.html"

_WRITTEN_KEYS = ".gaitpipe-sorted"
"""Lists the key of every walk ever written, so that those which the user deletes stay deleted."""
_KEY_LENGTH = 10
_OWN_FOLDER = re.compile(rf"group-[0-9]+|{UNGROUPED}")


@dataclass(frozen=True)
class Grouped:
    """A walk, and where it was sorted to."""

    walk: Walk
    group: str | None
    """The name of its folder, or None if it is in doubt."""
    file: Path
    damage: str | None
    """What was wrong with its clip, if that could be read only in part."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        return {
            "source": self.walk.source,
            "start": self.walk.start,
            "end": self.walk.end,
            "time": self.walk.time,
            "direction": self.walk.direction,
            "group": self.group,
            "file": str(self.file),
            "damage": self.damage,
        }


class _Spooled(NamedTuple):
    """A walk that waits in a temporary file, the spool, so that thousands needn't fit in memory."""

    summary: Summary
    clip: Clip
    outcome: Outcome
    """That of its clip, without the walks."""
    offset: int
    length: int

    def load(self, spool: IO[bytes]) -> Walk:
        spool.seek(self.offset)
        data = io.BytesIO(spool.read(self.length))
        return decode_walk(data, name=self.outcome.source, remedy="Check the disk.")


def group(
    inputs: Inputs, out: AnyPath, runner: Runner, *, scenes: bool = False
) -> Iterator[Grouped | Notice]:
    """Write each walk into its group's folder under `out` and yield it, then write their page.

    Args:
        scenes: Show each group's first walkers in a frame of the video on that page.
    """
    out = Path(out)
    clips = runner.clips(inputs, out=out)
    check_replaceable(out / PAGE)
    with exclusive(out, runner.cancel), tempfile.TemporaryFile(dir=out) as spool:
        found = yield from _find_walks(clips, runner, spool)
        if not found:
            return

        output = _Output(out, found.keys())
        if output.deleted:
            yield Notice(
                "deleted",
                f"the walks that you deleted from {out} stay out, {len(output.deleted)} in all. "
                "To sort them again, use another folder.",
            )
        keys = [key for key in found if key not in output.deleted]
        numbers = group_summaries([found[key].summary for key in keys])
        check_cancelled(runner.cancel)
        output.choose_folders(dict(zip(keys, numbers, strict=True)))

        page = GroupsPage(out / PAGE)
        for key in keys:
            spooled = found[key]
            walk = spooled.load(spool)
            file = output.put(key, walk)
            folder = file.relative_to(out).parts[0]
            footage = _footage(spooled, walk.start, runner.pipeline) if scenes else ()
            page.add(folder, walk, footage)
            name = None if folder == UNGROUPED else folder
            yield Grouped(walk, name, file, spooled.outcome.damage)
        page.write()
        output.remember_keys()


def _find_walks(
    clips: Sequence[Clip], runner: Runner, spool: IO[bytes]
) -> Generator[Notice, None, dict[str, _Spooled]]:
    """Write the clips' walks to the spool, and return them by their keys."""
    found: dict[str, _Spooled] = {}
    with closing(runner.read(clips, "Finding walks")) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            yield from damage_notice(outcome.source, outcome.damage)
            if not outcome.walks:
                code = "unreadable" if outcome.unreadable else "no_walk"
                yield Notice(code, f"{outcome.source}: {outcome.reason}")
            without_walks = replace(outcome, walks=())
            for walk in outcome.walks:
                key = _key_of(walk)
                # Two copies of one walk would pass for a group.
                if key in found:
                    original = found[key].clip.path
                    yield Notice("duplicate", f"{clip.path} repeats a walk of {original}.")
                    continue
                offset = spool.tell()
                length = spool.write(encode_walk(walk))
                found[key] = _Spooled(Summary.of(walk), clip, without_walks, offset, length)
    return found


def _key_of(walk: Walk) -> str:
    content = walk.digest.encode() + walk.times.tobytes() + walk.boxes.tobytes()
    return sha256(content).hexdigest()[:_KEY_LENGTH]


def _footage(spooled: _Spooled, start: float, pipeline: Pipeline) -> Iterator[DecodedFrame]:
    """Yield a walk's clip from `start`. Nothing is opened unless the page asks for a frame."""
    # A stored walk has no footage, and may begin after the pipeline's end, which is an error.
    if not spooled.clip.is_stored_walk:
        from_start = replace(pipeline.corrected(spooled.outcome), start=start)
        yield from colour_frames(spooled.clip, from_start)


class _Output:
    """The output folder, with what earlier runs and the user have done to this run's walks.

    A file that lies where an earlier run put it is sorted afresh. One that the user has placed, by
    moving it or renaming its folder, stays there.

    Attributes:
        deleted: The keys of the walks whose files the user has deleted.
    """

    def __init__(self, out: Path, keys: Collection[str]) -> None:
        self._out = out
        self._keys = set(keys)
        self._to_sort_afresh: defaultdict[str, set[Path]] = defaultdict(set)
        self._placed_by_user: dict[str, Path] = {}
        self._folders: dict[str, str] = {}

        for file in sorted(out.glob("*/**/*.npz")):
            key = file.stem.split("-")[-1]
            if key not in self._keys:
                continue
            folder = file.parent.relative_to(out).as_posix()
            if _OWN_FOLDER.fullmatch(folder) and is_ours(file):
                self._to_sort_afresh[key].add(file)
            else:
                self._placed_by_user[key] = file

        self._written: set[str] = set()
        if is_ours(out / _WRITTEN_KEYS):
            self._written = set((out / _WRITTEN_KEYS).read_text("utf-8").split())
        still_there = {*self._to_sort_afresh, *self._placed_by_user}
        self.deleted = (self._keys & self._written) - still_there

    def choose_folders(self, groups: dict[str, int | None]) -> None:
        """Choose a folder for each walk that the user hasn't placed, given its group by its key."""
        to_write = {key: group for key, group in groups.items() if key not in self._placed_by_user}
        numbers = sorted({number for number in to_write.values() if number})
        names = dict(zip(numbers, self._free_folders(), strict=False))
        for key, number in to_write.items():
            self._folders[key] = names[number] if number else UNGROUPED

    def put(self, key: str, walk: Walk) -> Path:
        """Write a walk unless the user has placed it, remove its old files, and return its file."""
        if key in self._placed_by_user:
            file = self._placed_by_user[key]
        else:
            file = _write(walk, key, self._out / self._folders[key])
        for old in self._to_sort_afresh[key] - {file}:
            old.unlink()
            clear_ours(old.parent)
        return file

    def remember_keys(self) -> None:
        write_text(self._out / _WRITTEN_KEYS, "\n".join(sorted(self._written | self._keys)))

    def _free_folders(self) -> Iterator[str]:
        """Yield names for groups. A folder in which anything stays is skipped, lest people mix."""
        leaving = {file for files in self._to_sort_afresh.values() for file in files}
        for number in count(1):
            folder = self._out / f"group-{number:02d}"
            is_a_file = os.path.isfile(folder)  # noqa: PTH113
            if not is_a_file and leaving.issuperset(folder.glob("[!.]*")):
                yield folder.name


def _write(walk: Walk, key: str, folder: Path) -> Path:
    if folder.name == UNGROUPED:
        write_bytes(folder / IGNORE_MARKER, UNGROUPED.encode())
    else:
        # Enrolment refuses a walk in company, since it may be the wrong person's. This one fits.
        walk = replace(walk, accompanied=False)
    clip_name = safe_name(Path(walk.source).stem)
    file = folder / f"{clip_name}-{walk.start:.0f}s-{key}.npz"
    save_walk(walk, file)
    return file
