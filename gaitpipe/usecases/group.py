"""Sort the walks in any inputs into a folder for each person, ready to be renamed and enrolled."""

import io
import os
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
from ..inputs import IGNORE_MARKER, Clip
from ..output.destinations import exclusive
from ..output.files import check_replaceable, clear_ours, is_ours, safe_name, write_bytes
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
UNGROUPED = "ungrouped"


@dataclass(frozen=True)
class Grouped:
    walk: Walk
    group: str | None
    """The name of its folder, or None if it is in doubt."""
    file: Path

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
        numbers = group_summaries([each.summary for each in found])
        check_cancelled(runner.cancel)
        earlier = _earlier_copies(out, {each.name for each in found})
        names = _folder_names(out, max(filter(None, numbers), default=0), leaving=earlier)
        page = GroupsPage(UNGROUPED)
        for each, number in zip(found, numbers, strict=True):
            name = names[number - 1] if number else None
            walk = _load(spool, each)
            file = _write(walk, each.name, out, name)
            for old in earlier[each.name] - {file}:
                old.unlink()
                clear_ours(old.parent)
            page.add(name, walk, _scene(walk, each, runner) if scenes and page.wants_scene(name) else None)
            yield Grouped(walk, name, file)
        page.write(out / PAGE)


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


def _earlier_copies(out: Path, names: set[str]) -> defaultdict[str, set[Path]]:
    """Return where an earlier run put these walks. Other walks, and folders that were renamed, stay."""
    copies = defaultdict(set)
    for file in [*out.glob("group-[0-9]*/*.npz"), *out.glob(f"{UNGROUPED}/*.npz")]:
        if file.name in names and is_ours(file):
            copies[file.name].add(file)
    return copies


def _folder_names(out: Path, needed: int, *, leaving: dict[str, set[Path]]) -> list[str]:
    """Pass over each folder that holds anything else, lest two people end up in it."""

    def is_free(folder: Path) -> bool:
        files = (file for file in folder.glob("[!.]*") if file not in leaving.get(file.name, ()))
        return not (os.path.isfile(folder) or any(files))  # noqa: PTH113

    free = (name for number in count(1) if is_free(out / (name := f"group-{number:02d}")))
    return [next(free) for _ in range(needed)]


def _write(walk: Walk, name: str, out: Path, folder: str | None) -> Path:
    if folder is None:
        if not (out / UNGROUPED / IGNORE_MARKER).exists():
            write_bytes(out / UNGROUPED / IGNORE_MARKER, b"")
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
