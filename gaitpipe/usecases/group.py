"""Sort the walks in any inputs into a folder for each person, ready to be renamed and enrolled."""

import io
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Container, Generator, Iterator, Sequence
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
        facts = {
            key: getattr(self.walk, key) for key in ("source", "start", "end", "time", "direction")
        }
        return facts | {"group": self.group, "file": str(self.file), "damage": self.damage}


class _Found(NamedTuple):
    """A walk that waits in a temporary file until all are sorted."""

    summary: Summary
    offset: int
    length: int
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
        earlier, placed = _earlier_copies(out, found)
        written = set((out / _SORTED).read_text().split()) if is_ours(out / _SORTED) else set()
        if deleted := (found.keys() & written) - {*earlier, *placed}:
            yield Notice(
                "deleted",
                f"the walks that you deleted from {out} stay out, {len(deleted)} in all. "
                "To sort them again, use another folder.",
            )
        marks = [mark for mark in found if mark not in deleted]
        numbers = dict(
            zip(marks, group_summaries([found[mark].summary for mark in marks]), strict=True)
        )
        check_cancelled(runner.cancel)
        needed = sorted(
            {number for mark, number in numbers.items() if number and mark not in placed}
        )
        folders = dict(zip(needed, _free_folders(out, leaving=earlier), strict=False))
        page = GroupsPage(out / PAGE)
        for mark, number in numbers.items():
            _, offset, length, clip, outcome = found[mark]
            spool.seek(offset)
            walk = decode_walk(
                io.BytesIO(spool.read(length)), name=outcome.source, remedy="Check the disk."
            )
            file = placed.get(mark) or _write(
                walk, mark, out / (folders[number] if number else UNGROUPED)
            )
            for old in earlier[mark] - {file}:
                old.unlink()
                clear_ours(old.parent)
            folder = file.relative_to(out).parts[0]
            page.add(
                folder, walk, _footage(clip, outcome, walk.start, runner.pipeline) if scenes else ()
            )
            yield Grouped(walk, None if folder == UNGROUPED else folder, file, outcome.damage)
        page.write()
        write_text(out / _SORTED, "\n".join(sorted(written | found.keys())))


def _find(
    clips: Sequence[Clip], runner: Runner, spool: IO[bytes]
) -> Generator[Notice, None, dict[str, _Found]]:
    """Return the walks by their marks, which tell each from every other, whatever its clip is called."""
    found: dict[str, _Found] = {}
    with closing(runner.read(clips, "Finding walks")) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            yield from damage_notice(outcome.source, outcome.damage)
            if not outcome.walks:
                code = "unreadable" if outcome.unreadable else "no_walk"
                yield Notice(code, f"{outcome.source}: {outcome.reason}")
            for walk in outcome.walks:
                content = walk.digest.encode() + walk.times.tobytes() + walk.boxes.tobytes()
                if (mark := sha256(content).hexdigest()[:10]) in found:
                    # Two copies of one walk would pass for a group.
                    yield Notice(
                        "duplicate", f"{clip.path} repeats a walk of {found[mark].clip.path}."
                    )
                else:
                    place = spool.tell(), spool.write(encode_walk(walk))
                    found[mark] = _Found(Summary.of(walk), *place, clip, replace(outcome, walks=()))
    return found


def _footage(
    clip: Clip, outcome: Outcome, start: float, pipeline: Pipeline
) -> Iterator[DecodedFrame]:
    """Nothing is opened unless the page wants a scene. A stored walk may begin after the pipeline's end."""
    if not clip.is_stored_walk:
        yield from colour_frames(clip, replace(pipeline.corrected(outcome), start=start))


def _earlier_copies(
    out: Path, marks: Container[str]
) -> tuple[defaultdict[str, set[Path]], dict[str, Path]]:
    """Return the files of these walks that lie where an earlier run put them, and those placed by the user.

    The first are sorted afresh. The others, in a renamed folder or moved by hand, stay as they are.
    """
    earlier, placed = defaultdict(set), {}
    for file in sorted(out.glob("*/**/*.npz")):
        if (mark := file.stem.rpartition("-")[2]) in marks:
            if _OWN_FOLDER.fullmatch(file.parent.relative_to(out).as_posix()) and is_ours(file):
                earlier[mark].add(file)
            else:
                placed[mark] = file
    return earlier, placed


def _free_folders(out: Path, *, leaving: dict[str, set[Path]]) -> Iterator[str]:
    """Pass over each folder that holds anything else, lest two people end up in it."""
    gone = set().union(*leaving.values())
    for number in count(1):
        folder = out / f"group-{number:02d}"
        if not os.path.isfile(folder) and gone.issuperset(folder.glob("[!.]*")):  # noqa: PTH113
            yield folder.name


def _write(walk: Walk, mark: str, folder: Path) -> Path:
    if folder.name == UNGROUPED:
        write_bytes(folder / IGNORE_MARKER, UNGROUPED.encode())
    else:
        # Enrolment refuses a walk in company, since it may be the wrong person's. This one is known to fit.
        walk = replace(walk, accompanied=False)
    save_walk(
        walk, file := folder / f"{safe_name(Path(walk.source).stem)}-{walk.start:.0f}s-{mark}.npz"
    )
    return file
