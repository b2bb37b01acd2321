"""Sort the walks in any inputs into a folder for each person, ready to be renamed and enrolled."""

import io
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import IO

from ..batch import AnyPath, Inputs, Runner
from ..grouping import Summary, group_summaries
from ..inputs import IGNORE_MARKER, UNGROUPED, Clip
from ..output.destinations import exclusive
from ..output.files import check_replaceable, clear_ours, is_ours, safe_name, write_bytes, write_text
from ..pipeline import Outcome
from ..progress import Notice, check_cancelled
from ..reports.groups import GroupsPage
from ..reports.pictures import scene_pictures
from ..stages.arrays import Gray
from ..stages.decode import UnreadableError
from ..stages.walk import Walk
from ..walkfile import decode_walk, encode_walk, save_walk
from .galleries import damage_notice

PAGE = "index.html"

_SORTED = ".gaitpipe-sorted"
"""Lists the marks of the walks that runs have written, so that those which the user deletes stay deleted."""
_OWN_FOLDER = re.compile(rf"group-[0-9]+|{UNGROUPED}")


@dataclass(frozen=True)
class Grouped:
    walk: Walk
    group: str | None
    """The name of its folder, or None if it is in doubt."""
    file: Path
    damage: str | None
    """What was wrong with its clip, if that could be read only in part."""

    def record(self) -> dict[str, object]:
        """Plain values, for JSON."""
        walk = self.walk
        return {
            "source": walk.source,
            "start": walk.start,
            "end": walk.end,
            "time": walk.time,
            "direction": walk.direction,
            "group": self.group,
            "file": str(self.file),
            "damage": self.damage,
        }


@dataclass(frozen=True)
class _Found:
    """A walk that waits in a temporary file until all are sorted."""

    summary: Summary
    name: str
    place: tuple[int, int]
    """Its offset and length there."""
    clip: Clip
    outcome: Outcome
    """Without its walks."""


def group(
    inputs: Inputs, out: AnyPath, runner: Runner, *, scenes: bool = False
) -> Iterator[Grouped | Notice]:
    """Write each walk into its group's folder under `out` and yield it, then write a page of the groups.

    Args:
        scenes: Show each group's first walkers in a frame of the video on that page.
    """
    out = Path(out)
    clips = runner.clips(inputs, out=out)
    check_replaceable(out / PAGE)
    with exclusive(out, runner.cancel), tempfile.TemporaryFile(dir=out) as spool:
        found = yield from _find(clips, runner, spool)
        if not found:
            return
        earlier, placed = _earlier_copies(out, {each.name for each in found})
        written = set((out / _SORTED).read_text().split()) if is_ours(out / _SORTED) else set()
        deleted = {each.name for each in found if _mark_in(each.name) in written} - {*earlier, *placed}
        if deleted:
            yield Notice(
                "deleted",
                f"the walks that you deleted from {out} stay out, {len(deleted)} in all. "
                "To sort them again, use another folder.",
            )
        found = [each for each in found if each.name not in deleted]
        numbers = group_summaries([each.summary for each in found])
        check_cancelled(runner.cancel)
        needed = {n for each, n in zip(found, numbers, strict=True) if n and each.name not in placed}
        folders = dict(zip(sorted(needed), _free_folders(out, leaving=earlier), strict=False))
        page = GroupsPage(out / PAGE, UNGROUPED)
        for each, number in zip(found, numbers, strict=True):
            walk = _load(spool, each)
            file = placed.get(each.name) or _write(walk, each.name, out, folders[number] if number else None)
            for old in earlier[each.name] - {file}:
                old.unlink()
                clear_ours(old.parent)
            folder = file.relative_to(out).parts[0]
            name = None if folder == UNGROUPED else folder
            page.add(name, walk, _scene(walk, each, runner) if scenes and page.wants_scene(name) else None)
            yield Grouped(walk, name, file, each.outcome.damage)
        page.write()
        write_text(out / _SORTED, "\n".join(sorted(written | {_mark_in(each.name) for each in found})))


def _find(clips: Sequence[Clip], runner: Runner, spool: IO[bytes]) -> Generator[Notice, None, list[_Found]]:
    found: dict[str, _Found] = {}
    with closing(runner.read(clips, "Finding walks")) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            yield from damage_notice(outcome.source, outcome.damage)
            if not outcome.walks:
                code = "unreadable" if outcome.unreadable else "no_walk"
                yield Notice(code, f"{outcome.source}: {outcome.reason}")
            for walk in outcome.walks:
                mark = _mark(walk)
                if mark in found:
                    # Two copies of one walk would pass for a group.
                    yield Notice("duplicate", f"{clip.path} repeats a walk of {found[mark].clip.path}.")
                    continue
                name = f"{safe_name(Path(walk.source).stem)}-{walk.start:.0f}s-{mark}.npz"
                place = spool.tell(), spool.write(encode_walk(walk))
                found[mark] = _Found(Summary.of(walk), name, place, clip, replace(outcome, walks=()))
    return list(found.values())


def _mark(walk: Walk) -> str:
    """Return what tells a walk from every other, whatever its clip is called."""
    return sha256(walk.digest.encode() + walk.times.tobytes() + walk.boxes.tobytes()).hexdigest()[:10]


def _load(spool: IO[bytes], found: _Found) -> Walk:
    offset, length = found.place
    spool.seek(offset)
    return decode_walk(io.BytesIO(spool.read(length)), name=found.name, remedy="Check the disk.")


def _earlier_copies(out: Path, names: set[str]) -> tuple[defaultdict[str, set[Path]], dict[str, Path]]:
    """Return the files of these walks that lie where an earlier run put them, and those placed by the user.

    The first are sorted afresh. The others, in a renamed folder or moved by hand, stay as they are.
    """
    earlier, placed = defaultdict(set), {}
    by_mark = {_mark_in(name): name for name in names}
    for file in sorted(out.glob("*/**/*.npz")):
        if name := by_mark.get(_mark_in(file.name)):
            if _OWN_FOLDER.fullmatch(file.parent.relative_to(out).as_posix()) and is_ours(file):
                earlier[name].add(file)
            else:
                placed[name] = file
    return earlier, placed


def _mark_in(file_name: str) -> str:
    return file_name.rpartition("-")[2].removesuffix(".npz")


def _free_folders(out: Path, *, leaving: dict[str, set[Path]]) -> Iterator[str]:
    """Pass over each folder that holds anything else, lest two people end up in it."""
    gone = set().union(*leaving.values())
    for number in count(1):
        folder = out / f"group-{number:02d}"
        if not os.path.isfile(folder) and gone.issuperset(folder.glob("[!.]*")):  # noqa: PTH113
            yield folder.name


def _write(walk: Walk, name: str, out: Path, folder: str | None) -> Path:
    if folder is None:
        write_bytes(out / UNGROUPED / IGNORE_MARKER, UNGROUPED.encode())
        save_walk(walk, file := out / UNGROUPED / name)
    else:
        # Enrolment refuses a walk in company, since it may be the wrong person's. This one is known to fit.
        save_walk(replace(walk, accompanied=False), file := out / folder / name)
    return file


def _scene(walk: Walk, found: _Found, runner: Runner) -> Gray | None:
    if not found.clip.is_stored_walk:
        with suppress(UnreadableError):
            pipeline = replace(runner.pipeline.corrected(found.outcome), start=walk.start)
            return scene_pictures([walk], pipeline.open(found.clip.path, colour=True)).get(walk)
    return None
