"""What each kind of job does: run a use case, and note its results beside the walks that it read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..enrolment.single import Enrolment
from ..gallery import Gallery
from ..grouping import group_walks
from ..identification import Identifier
from ..progress import Notice, check_cancelled
from ..simulator.dataset import Simulation, render
from ..stages.reason import Reason
from ..usecases.enroll import enroll
from ..usecases.identify import identify
from ..walkfile import WalkFormatError, load_walk
from .findings import FoundWalk, ReadClip
from .jobs import Job, Kind
from .reading import JobRunner

Item = TypeVar("Item")

SIMULATED = "gaitpipe simulation"
"""The folder in each simulated walk's source, by which those walkers can be found and removed."""
_SIMULATION = Simulation(people=3, clips=2, probes=1, strangers=1)
_ABOUT_THE_GALLERY = {"look_alike", "mixed_masks"}
"""The notices that a job passes on. The others are about one clip or walk, and are shown beside it."""


def enrol_uploads(gallery: Gallery, runner: JobRunner) -> None:
    job = runner.job
    inputs = job.uploads.inputs() if job.name else [job.uploads.folder]
    for done in _results(enroll(inputs, gallery, runner, name=job.name), job):
        clip = next((each for each in job.clips if each.source == done.source), None)
        if clip is None:
            # A clip that lies in nobody's folder is refused unread.
            job.clips.append(ReadClip(job.uploads.given_name(Path(done.source)), [], done.reason))
        else:
            _note_enrolment(gallery, clip, done)


def identify_uploads(gallery: Gallery, runner: JobRunner, inputs: list[Path] | None = None) -> None:
    job, runner = runner.job, replace(runner, stills=False)
    for answer in _results(identify(inputs or job.uploads.inputs(), gallery, runner), job):
        clip = job.clips[-1]
        for found in clip.walks:
            if found.walk is answer.walk:
                found.result = answer.result
        if clip.walks and clip.walks[-1].result:
            runner.film(answer.clip, clip)


def sort_uploads(gallery: Gallery, runner: JobRunner) -> None:
    for _ in runner.read(runner.clips(runner.job.uploads.inputs()), "Finding walks"):
        pass
    _sort(gallery, runner.job)


def sort_kept(gallery: Gallery, job: Job, files: Sequence[Path]) -> None:
    for file in job.progress(files, "Opening walks", len(files)):
        # The file may have expired or been discarded meanwhile.
        with suppress(WalkFormatError):
            walk = load_walk(file)
            job.clips.append(ReadClip(walk.source, [FoundWalk(walk, camera=walk.source, kept_file=file)]))
    _sort(gallery, job)


def _sort(gallery: Gallery, job: Job) -> None:
    """Group a job's walks, and identify each, so that a group can be offered a name."""
    walks = job.walks
    identifier = Identifier(gallery) if gallery.people() else None
    for found in job.progress(walks, "Comparing walks", len(walks)):
        found.result = identifier.identify(found.walk) if identifier else None
    for found, group in zip(walks, group_walks([found.walk for found in walks]), strict=True):
        found.group = group
    check_cancelled(job.cancel)


def try_simulated_walkers(gallery: Gallery, runner: JobRunner) -> None:
    """Enrol a few simulated walkers, then identify other walks of theirs, and a stranger's."""
    job, folder = runner.job, runner.job.uploads.folder / SIMULATED
    truths = list(job.progress(render(_SIMULATION, folder), "Drawing walkers", _SIMULATION.clip_count))
    list(enroll(folder / "people", gallery, replace(runner, stills=False)))
    job.clips = []
    identify_uploads(gallery, runner, [folder / each.file for each in truths if "probes/" in each.file])


WITH_FOOTAGE: dict[Kind, Callable[[Gallery, JobRunner], None]] = {
    "enrol": enrol_uploads,
    "identify": identify_uploads,
    "sort": sort_uploads,
    "demo": try_simulated_walkers,
}


def _results(work: Iterable[Item | Notice], job: Job) -> Iterator[Item]:
    for item in work:
        if not isinstance(item, Notice):
            yield item
        elif item.code in _ABOUT_THE_GALLERY:
            job.notices.append(Reason(item.code, item.message))


def _note_enrolment(gallery: Gallery, clip: ReadClip, done: Enrolment) -> None:
    doubts = {each.walk: Reason(each.code, each.reason) for each in done.left_out}
    entries = gallery.entries(done.name)
    for number, found in enumerate(clip.walks, start=1):
        found.meant_for, found.left_out = done.name, doubts.get(number, done.reason)
        if not found.left_out:
            found.note_entry(entries, added=done.walk_ids)
