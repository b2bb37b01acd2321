"""A job's results as the records that the command line prints."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..enrolment.single import Enrolment, LeftOut
from ..identification import Result
from ..stages.reason import Reason
from ..usecases.group import Grouped
from .findings import FoundWalk, ReadClip
from .jobs import Job

_NOT_ENROLLED = Reason("not_enrolled", "its enrolment was stopped, or has been undone")
_NOBODY = Reason("empty_gallery", "the gallery can name nobody")


def records(job: Job, method: str) -> Iterator[dict[str, object]]:
    for clip in job.clips:
        if job.kind == "enrol":
            yield _enrolment(clip, job).record()
        elif job.kind == "sort":
            for found in clip.walks:
                group = f"group-{found.group:02d}" if found.group else None
                yield Grouped(found.walk, group, Path(), clip.outcome.damage).record() | {"file": None}
        else:
            yield from (result.record() for result in _results(clip, method))


def _enrolment(clip: ReadClip, job: Job) -> Enrolment:
    entries = {found: found.now.entry for found in clip.walks if found.now.entry}
    added = tuple(entry.id for found, entry in entries.items() if found.can_undo)
    doubts = {found: found.left_out or _NOT_ENROLLED for found in clip.walks if found not in entries}
    return Enrolment(
        clip.outcome.source,
        next((entry.name for entry in entries.values()), job.name_now(clip.meant_for) or ""),
        added=len(added),
        already_there=len(entries) - len(added),
        reason=None if entries else next(iter(doubts.values()), clip.outcome.reason),
        damage=clip.outcome.damage,
        walk_ids=added,
        left_out=tuple(
            LeftOut(clip.walks.index(found) + 1, found.walk.start, found.walk.end, doubt, doubt.code)
            for found, doubt in doubts.items()
        ),
    )


def _results(clip: ReadClip, method: str) -> Iterator[Result]:
    outcome = clip.outcome
    if not clip.walks:
        yield Result(
            source=outcome.source,
            decision="unreadable" if outcome.unreadable else "no_walk",
            method=method,
            reason=outcome.reason,
            damage=outcome.damage,
            walks=0,
        )
    for result in (_result(found, method) for found in clip.walks):
        yield replace(
            result, damage=outcome.damage, file=None if result.source == outcome.source else outcome.source
        )


def _result(found: FoundWalk, method: str) -> Result:
    """The user's word outweighs the matcher's."""
    if not (result := found.now.result):
        return Result(source=found.walk.source, decision="unknown", method=method, reason=_NOBODY)
    entry = found.now.entry
    return replace(result, decision="match", subject=entry.name, reason=None) if entry else result
