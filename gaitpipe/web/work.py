"""What each kind of job does: run a use case, and note what can't be worked out again from the gallery."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from ..batch import Runner
from ..enrolment.clips import enroll_clips
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..gallery import Gallery, mixed_masks_notice
from ..grouping import group_walks
from ..inputs import Clip
from ..pipeline import Outcome, Pipeline
from ..progress import check_cancelled
from ..reports.pictures import colour_frames, encoded, refusal_pictures, scene_pictures
from ..simulator.dataset import Simulation, render
from ..stages.decode import DecodedFrame
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..usecases.enroll import unless_unnamed
from . import wording
from .findings import FoundWalk, ReadClip
from .jobs import Job

SIMULATED = "gaitpipe simulation"
"""The folder in each simulated walk's source, by which those walkers can be found and removed."""
_SIMULATION = Simulation(people=3, clips=2, probes=1, strangers=1)


def do(job: Job, gallery: Gallery, pipeline: Pipeline, jobs: int | None) -> None:
    pipeline = replace(pipeline, on_frame=job.reach)
    runner = Runner(pipeline, jobs, progress=job.progress, cancel=job.cancel)
    match job.kind:
        case "enrol":
            _enrol(job, gallery, runner, _uploaded(job))
        case "identify":
            _identify(job, gallery, runner, _uploaded(job))
        case "sort":
            _sort(job, runner)
        case "demo":
            _try_simulated_walkers(job, gallery, runner)


def _uploaded(job: Job) -> list[Clip]:
    """Every file that is worth trying, with each folder's person as they are called by now."""
    clips = [clip for clip, reason in job.uploads.survey().items() if not reason]
    clips = [clip for clip in clips if clip.first_folder not in job.erased_folders]
    return [replace(clip, first_folder=job.name_now(clip.first_folder)) for clip in clips]


def _enrol(job: Job, gallery: Gallery, runner: Runner, clips: list[Clip]) -> None:
    labels = label_clips(clips, name=job.name_now(job.name))
    if not job.name:
        labels = list(map(unless_unnamed, labels))
    lines: dict[Clip, ReadClip] = {}

    def add(clip: Clip, outcome: Outcome) -> Outcome:
        lines[clip] = line = _add(job, runner.pipeline, clip, outcome)
        return replace(line.outcome, walks=tuple(found.walk for found in line.walks))

    enrolments = enroll_clips(labels, gallery, replace(runner, on_read=add))
    for label, done in zip(labels, enrolments, strict=True):
        if label.clip not in lines:
            # A clip that lies in nobody's folder is refused unread.
            source = job.uploads.given_name(label.clip.path)
            job.add(label.clip, ReadClip(Outcome(source, reason=done.reason)))
            continue
        doubts = {each.walk: each.reason for each in done.left_out}
        for number, found in enumerate(lines.pop(label.clip).walks, start=1):
            found.left_out = doubts.get(number, done.reason)
            found.added_to = gallery.person(done.name)
            found.added = done.walk_ids
            found.unlike = done.unlike
    if any(found.added for found in job.walks):
        _note_mixed_masks(job, gallery)


def _identify(job: Job, gallery: Gallery, runner: Runner, clips: list[Clip]) -> None:
    """Only find the walks. The service names them, now and whenever the gallery changes."""
    if not gallery.people():
        raise GaitpipeError("Nobody is enrolled yet. Enrol someone first.", "empty_gallery")
    _read(job, runner, clips, "Identifying", videos=True)
    _note_mixed_masks(job, gallery)


def _sort(job: Job, runner: Runner) -> None:
    _read(job, runner, _uploaded(job), "Finding walks", videos=False)
    job.step = "Comparing walks"
    walks = job.walks
    for found, group in zip(walks, group_walks([found.walk for found in walks]), strict=True):
        found.group = group
    check_cancelled(job.cancel)


def _try_simulated_walkers(job: Job, gallery: Gallery, runner: Runner) -> None:
    """Enrol a few simulated walkers, then identify other walks of theirs, and a stranger's."""
    folder = job.uploads.folder / SIMULATED
    truths = list(
        job.progress(render(_SIMULATION, folder), "Drawing walkers", _SIMULATION.clip_count)
    )
    _enrol(job, gallery, runner, runner.clips(folder / "people"))
    job.clips.clear()
    probes = [folder / each.file for each in truths if "probes/" in each.file]
    _identify(job, gallery, runner, runner.clips(probes))


def _note_mixed_masks(job: Job, gallery: Gallery) -> None:
    refined = {entry.refined for entry in gallery.entries()}
    refined |= {found.walk.refined for found in job.walks}
    for notice in mixed_masks_notice(refined):
        job.notices = [Reason(notice.code, wording.sentence(notice))]


def _read(job: Job, runner: Runner, clips: list[Clip], label: str, *, videos: bool) -> None:
    with closing(runner.read(clips, label)) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            _add(job, runner.pipeline, clip, outcome, videos=videos)


def _add(
    job: Job,
    pipeline: Pipeline,
    clip: Clip,
    read: Outcome,
    *,
    videos: bool = False,
) -> ReadClip:
    """Give a clip its line, under the name that the user gave the file, and then its pictures."""
    outcome = read.credited_to(job.uploads.given_name(clip.path))
    reason = outcome.reason
    if reason:
        reason = Reason(reason.code, reason.replace(str(clip.path), outcome.source))
    walks = {walk: FoundWalk(walk, outcome.source) for walk in outcome.walks}
    line = ReadClip(replace(outcome, walks=(), reason=reason), list(walks.values()))
    job.add(clip, line)

    step = job.step
    frames = _frames(job, clip, pipeline.corrected(outcome))
    if not walks:
        for _, scene in refusal_pictures(outcome.refusals[:1], frames):
            line.scene = encoded(scene)
    elif videos:
        _film(job, walks, frames)
    else:
        for walk, scene in scene_pictures(outcome.walks, frames).items():
            walks[walk].scene = encoded(scene)
    job.step = step
    return line


def _film(job: Job, walks: dict[Walk, FoundWalk], frames: Iterator[DecodedFrame]) -> None:
    from ..reports.annotate import encode_video, excerpts  # It loads Matplotlib.

    for excerpt in excerpts(walks, frames):
        found = walks[excerpt.walk]
        video = job.folder / f"{found.id}.mp4"
        video.touch(0o600)
        encode_video(excerpt.frames, video)
        found.scene = encoded(excerpt.poster())
        found.video = video
        if found not in job.walks:
            # Its person was erased meanwhile.
            found.delete_pictures()


def _frames(job: Job, clip: Clip, pipeline: Pipeline) -> Iterator[DecodedFrame]:
    job.step = "Taking pictures"
    for frame in colour_frames(clip, pipeline):
        job.reach(frame.time)
        yield frame
