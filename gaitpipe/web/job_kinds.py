"""What each kind of job does.

A job notes only what can't be worked out again from the gallery: the walks, their pictures, and
what became of enrolling them. `Service.catch_up` names the walks, now and after every change.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from ..batch import Runner
from ..enrolment.clips import Enrolment, enroll_clips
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
from .job_results import ClipResult, FoundWalk
from .jobs import Job

SIMULATED = "gaitpipe simulation"
"""The folder in each simulated walk's source, by which those walkers can be found and removed."""
_SIMULATION = Simulation(people=3, clips=2, probes=1, strangers=1)


def do_job(job: Job, gallery: Gallery, app_runner: Runner) -> None:
    """Do a job's work with the app's settings, reporting its progress to the job."""
    pipeline = replace(app_runner.pipeline, on_frame=job.on_frame)
    runner = Runner(pipeline, app_runner.jobs, progress=job.progress, cancel=job.cancel)
    match job.kind:
        case "enrol":
            _enrol(job, gallery, runner, _uploaded_clips(job, gallery))
        case "identify":
            _identify(job, gallery, runner, _uploaded_clips(job, gallery))
        case "sort":
            _sort(job, runner, _uploaded_clips(job, gallery))
        case "demo":
            _try_simulated_walkers(job, gallery, runner)


def _uploaded_clips(job: Job, gallery: Gallery) -> list[Clip]:
    """Return every upload that is worth reading, with its folder's person as they are now."""
    clips = []
    for clip, reason_not_to in job.uploads.survey().items():
        if not reason_not_to and clip.first_folder not in job.erased_folders:
            name = job.current_name(clip.first_folder, gallery)
            clips.append(replace(clip, first_folder=name))
    return clips


def _enrol(job: Job, gallery: Gallery, runner: Runner, clips: list[Clip]) -> None:
    labels = label_clips(clips, name=job.current_name(job.name, gallery))
    if not job.name:
        labels = [unless_unnamed(label) for label in labels]
    results: dict[Clip, ClipResult] = {}

    def on_read(clip: Clip, outcome: Outcome) -> Outcome:
        """Show a clip as soon as it is read, and enrol its walks under the file's given name."""
        result = _add_result(job, runner.pipeline, clip, outcome)
        results[clip] = result
        return replace(result.outcome, walks=tuple(found.walk for found in result.walks))

    enrolments = enroll_clips(labels, gallery, replace(runner, on_read=on_read))
    for label, enrolment in zip(labels, enrolments, strict=True):
        if label.clip in results:
            _note_enrolment(results.pop(label.clip), enrolment, gallery)
        else:
            # A clip that lies in nobody's folder is refused unread.
            source = job.uploads.given_name(label.clip.path)
            job.add_result(label.clip, ClipResult(Outcome(source, reason=enrolment.reason)))
    if any(found.added_ids for found in job.results.walks):
        _note_mixed_masks(job, gallery)


def _note_enrolment(result: ClipResult, enrolment: Enrolment, gallery: Gallery) -> None:
    doubts = {left_out.walk: left_out.reason for left_out in enrolment.left_out}
    for number, found in enumerate(result.walks, start=1):
        person = gallery.person(enrolment.name)
        found.left_out = doubts.get(number, enrolment.reason)
        found.added_to = person.id if person else None
        found.added_ids = enrolment.walk_ids
        found.unlike_ids = enrolment.unlike


def _identify(job: Job, gallery: Gallery, runner: Runner, clips: list[Clip]) -> None:
    if not gallery.people():
        raise GaitpipeError("Nobody is enrolled yet. Enrol someone first.", "empty_gallery")
    _find_walks(job, runner, clips, "Identifying", videos=True)
    _note_mixed_masks(job, gallery)


def _sort(job: Job, runner: Runner, clips: list[Clip]) -> None:
    _find_walks(job, runner, clips, "Finding walks", videos=False)
    job.step = "Comparing walks"
    walks = job.results.walks
    groups = group_walks([found.walk for found in walks])
    for found, group in zip(walks, groups, strict=True):
        found.group = group
    check_cancelled(job.cancel)


def _try_simulated_walkers(job: Job, gallery: Gallery, runner: Runner) -> None:
    """Enrol a few simulated walkers, then identify other walks of theirs, and a stranger's."""
    folder = job.uploads.folder / SIMULATED
    rendering = render(_SIMULATION, folder)
    truths = list(job.progress(rendering, "Drawing walkers", _SIMULATION.clip_count))
    _enrol(job, gallery, runner, runner.clips(folder / "people"))
    job.results.clips.clear()
    probes = [folder / truth.file for truth in truths if "probes/" in truth.file]
    _identify(job, gallery, runner, runner.clips(probes))


def _note_mixed_masks(job: Job, gallery: Gallery) -> None:
    refined = {entry.refined for entry in gallery.entries()}
    refined |= {found.walk.refined for found in job.results.walks}
    for notice in mixed_masks_notice(refined):
        job.notices = [Reason(notice.code, wording.sentence(notice))]


def _find_walks(job: Job, runner: Runner, clips: list[Clip], step: str, *, videos: bool) -> None:
    with closing(runner.read(clips, step)) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            _add_result(job, runner.pipeline, clip, outcome, videos=videos)


def _add_result(
    job: Job, pipeline: Pipeline, clip: Clip, outcome: Outcome, *, videos: bool = False
) -> ClipResult:
    """Give a clip its line, under the name that the user gave the file, and then its pictures."""
    source = job.uploads.given_name(clip.path)
    outcome = outcome.credited_to(source)
    reason = outcome.reason
    if reason:
        reason = Reason(reason.code, reason.replace(str(clip.path), source))
    found_by_walk = {walk: FoundWalk(walk, source) for walk in outcome.walks}
    result = ClipResult(replace(outcome, walks=(), reason=reason), list(found_by_walk.values()))
    job.add_result(clip, result)

    step = job.step
    frames = _frames(job, clip, pipeline.corrected(outcome))
    if not outcome.walks:
        for _, scene in refusal_pictures(outcome.refusals[:1], frames):
            result.scene = encoded(scene)
    elif videos:
        _make_videos(job, found_by_walk, frames)
    else:
        for walk, scene in scene_pictures(outcome.walks, frames).items():
            found_by_walk[walk].scene = encoded(scene)
    job.step = step
    return result


def _make_videos(
    job: Job, found_by_walk: dict[Walk, FoundWalk], frames: Iterator[DecodedFrame]
) -> None:
    from ..reports.annotate import encode_video, excerpts  # It loads Matplotlib, which is slow.

    for excerpt in excerpts(found_by_walk, frames):
        found = found_by_walk[excerpt.walk]
        video = job.folder / f"{found.id}.mp4"
        video.touch(0o600)
        encode_video(excerpt.frames, video)
        found.scene = encoded(excerpt.poster())
        found.video = video
        if found not in job.results.walks:
            # Its person was erased meanwhile.
            found.delete_pictures()


def _frames(job: Job, clip: Clip, pipeline: Pipeline) -> Iterator[DecodedFrame]:
    """Read a clip again, in colour, and show that as the job's progress."""
    job.step = "Taking pictures"
    for frame in colour_frames(clip, pipeline):
        job.on_frame(frame.time)
        yield frame
