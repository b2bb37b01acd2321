"""What each kind of job does: run a use case, and note what can't be worked out again from the gallery."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ..batch import Inputs, Runner
from ..errors import GaitpipeError
from ..gallery import Gallery, mixed_masks_notice
from ..grouping import group_walks
from ..inputs import Clip
from ..pipeline import Outcome, Pipeline
from ..progress import Notice, check_cancelled
from ..reports.annotate import encode_video, excerpts
from ..reports.pictures import colour_frames, encoded, refusal_pictures, scene_pictures
from ..simulator.dataset import Simulation, render
from ..stages.decode import DecodedFrame
from ..stages.reason import Reason
from ..usecases.enroll import enroll
from .findings import FoundWalk, ReadClip
from .jobs import Job

SIMULATED = "gaitpipe simulation"
"""The folder in each simulated walk's source, by which those walkers can be found and removed."""
_SIMULATION = Simulation(people=3, clips=2, probes=1, strangers=1)


@dataclass(frozen=True, kw_only=True)
class JobRunner(Runner):
    """Adds each clip to the job as it is read, and credits walks to the names that the user gave."""

    job: Job
    videos: bool = False
    """Whether each walk gets a video, and not only a picture."""

    def clips(self, inputs: Inputs, *, out: Path | None = None) -> list[Clip]:
        """The uploads give every file that is worth trying, with each folder's person as called by now."""
        if inputs != self.job.uploads.folder:
            return super().clips(inputs, out=out)
        clips = (clip for clip, reason in self.job.uploads.survey().items() if not reason)
        clips = (clip for clip in clips if clip.first_folder not in self.job.erased_folders)
        return [replace(clip, first_folder=self.job.name_now(clip.first_folder)) for clip in clips]

    def read(self, clips: Sequence[Clip], label: str) -> Generator[Outcome, None, None]:
        with closing(super().read(clips, label)) as outcomes:
            for clip, read in zip(clips, outcomes, strict=True):
                outcome = read.credited_to(self.job.uploads.given_name(clip.path))
                self._add(clip, outcome)
                self.job.step = label
                yield outcome

    def _add(self, clip: Clip, outcome: Outcome) -> None:
        walks = {walk: FoundWalk(walk, outcome.source) for walk in outcome.walks}
        if reason := outcome.reason:
            reason = Reason(reason.code, reason.replace(str(clip.path), outcome.source))
        self.job.add(clip, read := ReadClip(replace(outcome, walks=(), reason=reason), list(walks.values())))
        frames = self._frames(clip, outcome)
        if not walks:
            for _, scene in refusal_pictures(outcome.refusals[:1], frames):
                read.scene = encoded(scene)
        elif not self.videos:
            for walk, scene in scene_pictures(outcome.walks, frames).items():
                walks[walk].scene = encoded(scene)
        else:
            for excerpt in excerpts(walks, frames):
                found = walks[excerpt.walk]
                (video := self.job.folder / f"{found.id}.mp4").touch(0o600)
                encode_video(excerpt.frames, video)
                found.scene, found.video = encoded(excerpt.poster()), video
                if found not in self.job.walks:
                    # Its person was erased meanwhile.
                    found.delete_pictures()

    def _frames(self, clip: Clip, outcome: Outcome) -> Iterator[DecodedFrame]:
        self.job.step = "Taking pictures"
        for frame in colour_frames(clip, self.pipeline.corrected(outcome)):
            self.job.reach(frame.time)
            yield frame


def do(job: Job, gallery: Gallery, pipeline: Pipeline, jobs: int | None) -> None:
    pipeline = replace(pipeline, on_frame=job.reach)
    runner = JobRunner(pipeline, jobs, progress=job.progress, cancel=job.cancel, job=job)
    work = {"enrol": _enrol, "identify": _identify, "sort": _sort, "demo": _try_simulated_walkers}[job.kind]
    work(job, gallery, runner)


def _enrol(job: Job, gallery: Gallery, runner: JobRunner) -> None:
    unread = {str(clip.path): clip for clip in runner.clips(job.uploads.folder)}
    for done in enroll(job.uploads.folder, gallery, runner, name=job.name_now(job.name)):
        if isinstance(done, Notice):
            job.note(done)
        elif clip := unread.get(done.source):
            # A clip that lies in nobody's folder is refused unread, and so keeps its whole path.
            job.add(clip, ReadClip(Outcome(job.uploads.given_name(clip.path), reason=done.reason)))
        elif read := next((each for each in reversed(job.clips) if each.outcome.source == done.source), None):
            doubts = {each.walk: each.reason for each in done.left_out}
            for number, found in enumerate(read.walks, start=1):
                found.added, found.left_out = done.walk_ids, doubts.get(number, done.reason)
                found.unlike = done.unlike


def _identify(job: Job, gallery: Gallery, runner: JobRunner, inputs: list[Path] | None = None) -> None:
    """Only find the walks. The service names them, now and whenever the gallery changes."""
    refined = {entry.refined for entry in gallery.entries()}
    if not refined:
        raise GaitpipeError("Nobody is enrolled yet. Enrol someone first.", "empty_gallery")
    clips = runner.clips(inputs or job.uploads.folder)
    with closing(replace(runner, videos=True).read(clips, "Identifying")) as outcomes:
        refined |= {walk.refined for outcome in outcomes for walk in outcome.walks}
    for notice in mixed_masks_notice(refined):
        job.note(notice)


def _sort(job: Job, _: Gallery, runner: JobRunner) -> None:
    list(runner.read(runner.clips(job.uploads.folder), "Finding walks"))
    walks, job.step = job.walks, "Comparing walks"
    for found, group in zip(walks, group_walks([found.walk for found in walks]), strict=True):
        found.group = group
    check_cancelled(job.cancel)


def _try_simulated_walkers(job: Job, gallery: Gallery, runner: JobRunner) -> None:
    """Enrol a few simulated walkers, then identify other walks of theirs, and a stranger's."""
    folder = job.uploads.folder / SIMULATED
    truths = list(job.progress(render(_SIMULATION, folder), "Drawing walkers", _SIMULATION.clip_count))
    list(enroll(folder / "people", gallery, runner))
    job.clips.clear()
    _identify(job, gallery, runner, [folder / each.file for each in truths if "probes/" in each.file])
