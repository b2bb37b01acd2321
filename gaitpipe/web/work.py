"""What each kind of job does: run a use case, and note what can't be worked out again from the gallery."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..enrolment.single import Enrolment
from ..gallery import Gallery
from ..grouping import group_walks
from ..pipeline import Outcome
from ..progress import Notice, check_cancelled
from ..simulator.dataset import Simulation, render
from ..stages.reason import Reason
from ..usecases.enroll import enroll
from ..usecases.identify import identify
from .findings import ReadClip
from .jobs import Job, Kind
from .reading import JobRunner

Item = TypeVar("Item")

SIMULATED = "gaitpipe simulation"
"""The folder in each simulated walk's source, by which those walkers can be found and removed."""
_SIMULATION = Simulation(people=3, clips=2, probes=1, strangers=1)


def enrol_uploads(gallery: Gallery, runner: JobRunner) -> None:
    job = runner.job
    unread = {str(clip.path): clip for clip in runner.clips(job.uploads.folder)}
    for done in _results(enroll(job.uploads.folder, gallery, runner, name=job.name_now(job.name)), job):
        if clip := unread.get(done.source):
            # A clip that lies in nobody's folder is refused unread, and so keeps its whole path.
            job.add(clip, ReadClip(Outcome(job.uploads.given_name(clip.path), reason=done.reason)))
        elif read := _line(job, done.source):
            _note_enrolment(read, done)


def identify_uploads(gallery: Gallery, runner: JobRunner, inputs: list[Path] | None = None) -> None:
    """The names are worked out whenever they are shown, so only the videos are made here."""
    job, runner = runner.job, replace(runner, stills=False)
    for answer in _results(identify(inputs or job.uploads.folder, gallery, runner), job):
        read = _line(job, job.uploads.given_name(answer.clip.path))
        if read and read.walks and answer.walk is read.walks[-1].walk:
            runner.film(answer.clip, read)


def sort_uploads(_: Gallery, runner: JobRunner) -> None:
    for _outcome in runner.read(runner.clips(runner.job.uploads.folder), "Finding walks"):
        pass
    walks = runner.job.walks
    runner.job.step = "Comparing walks"
    for found, group in zip(walks, group_walks([found.walk for found in walks]), strict=True):
        found.group = group
    check_cancelled(runner.job.cancel)


def try_simulated_walkers(gallery: Gallery, runner: JobRunner) -> None:
    """Enrol a few simulated walkers, then identify other walks of theirs, and a stranger's."""
    job, folder = runner.job, runner.job.uploads.folder / SIMULATED
    truths = list(job.progress(render(_SIMULATION, folder), "Drawing walkers", _SIMULATION.clip_count))
    list(enroll(folder / "people", gallery, replace(runner, stills=False)))
    job.clips.clear()
    identify_uploads(gallery, runner, [folder / each.file for each in truths if "probes/" in each.file])


WORK: dict[Kind, Callable[[Gallery, JobRunner], None]] = {
    "enrol": enrol_uploads,
    "identify": identify_uploads,
    "sort": sort_uploads,
    "demo": try_simulated_walkers,
}


def _results(work: Iterable[Item | Notice], job: Job) -> Iterator[Item]:
    """Other notices are about one clip or person, and are worked out when those are shown."""
    for item in work:
        if not isinstance(item, Notice):
            yield item
        elif item.code == "mixed_masks":
            job.notices.append(item)


def _line(job: Job, source: str) -> ReadClip | None:
    return next((clip for clip in reversed(job.clips) if clip.outcome.source == source), None)


def _note_enrolment(clip: ReadClip, done: Enrolment) -> None:
    doubts = {each.walk: Reason(each.code, each.reason) for each in done.left_out}
    for number, found in enumerate(clip.walks, start=1):
        found.added, found.left_out = done.walk_ids, doubts.get(number, done.reason)
