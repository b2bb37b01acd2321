"""Read a job's clips for a use case, keeping what the pages show of each."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..batch import Inputs, Runner
from ..inputs import Clip
from ..pipeline import Outcome, Pipeline
from ..progress import check_cancelled
from ..reports.annotate import encode_video
from ..reports.pictures import overview, scene_pictures
from ..stages.decode import DecodedFrame, UnreadableError
from ..stages.geometry import Box
from ..stages.reason import Reason
from .findings import FoundWalk, ReadClip
from .jobs import Job
from .media import excerpts, jpeg


@dataclass(frozen=True, kw_only=True)
class JobRunner(Runner):
    """Adds each clip to the job as it is read, and credits walks to the names that the user gave."""

    job: Job
    stills: bool = True
    """Whether to take a picture of each walker. Jobs that make videos take it from those."""

    def clips(self, inputs: Inputs, *, out: Path | None = None) -> list[Clip]:
        """The uploads give every file that is worth trying, with each folder's person as called by now."""
        if inputs != self.job.uploads.folder:
            return super().clips(inputs, out=out)
        clips = (clip for clip, reason in self.job.uploads.survey().items() if not reason)
        clips = (clip for clip in clips if clip.first_folder not in self.job.erased_folders)
        return [replace(clip, first_folder=self.job.name_now(clip.first_folder)) for clip in clips]

    def read(self, clips: Sequence[Clip], label: str) -> Generator[Outcome, None, None]:
        runner = Runner(self.pipeline, self.jobs, progress=self.job.progress, cancel=self.job.cancel)
        if len(clips) == 1:
            # One clip is read in this process, so its progress can be followed frame by frame.
            runner = replace(runner, pipeline=replace(self.pipeline, on_frame=self._on_frame), cancel=None)
        with closing(runner.read(clips, label)) as outcomes:
            for clip, read in zip(clips, outcomes, strict=True):
                outcome = read.credited_to(self.job.uploads.given_name(clip.path))
                self.job.add(clip, self._described(clip, outcome))
                yield outcome
                self.job.step = label

    def film(self, clip: Clip, read: ReadClip) -> None:
        """Give each walk its video."""
        found = {each.walk: each for each in read.walks}
        for excerpt in excerpts(found, self._pictures(clip, self.pipeline.corrected(read.outcome))):
            owner = found[excerpt.walk]
            video = self.job.folder / f"{owner.id}.mp4"
            video.touch(0o600)
            encode_video(excerpt.frames, video)
            owner.scene, owner.video = jpeg(excerpt.poster()), video
            if owner not in self.job.walks:
                # Its person was erased meanwhile.
                owner.delete_pictures()

    def _on_frame(self, time: float) -> None:
        check_cancelled(self.job.cancel)
        self.job.seconds_read = max(time, 0)

    def _described(self, clip: Clip, outcome: Outcome) -> ReadClip:
        pipeline, scenes = self.pipeline.corrected(outcome), {}
        if self.stills and outcome.walks:
            scenes = scene_pictures(outcome.walks, self._pictures(clip, pipeline))
        walks = [
            FoundWalk(walk, outcome.source, scene=jpeg(scenes[walk]) if walk in scenes else None)
            for walk in outcome.walks
        ]
        if not (reason := outcome.reason):
            return ReadClip(replace(outcome, walks=()), walks)
        reason = Reason(reason.code, reason.replace(str(clip.path), outcome.source))
        return ReadClip(replace(outcome, reason=reason), scene=self._refusal_picture(clip, outcome))

    def _refusal_picture(self, clip: Clip, outcome: Outcome) -> bytes | None:
        """The moment that best shows why there is no walk, or else the first picture."""
        refusal = outcome.refusals[0] if outcome.refusals else None
        for frame in self._pictures(clip):
            if refusal is None or frame.time >= refusal.moment:
                return jpeg(overview(frame.picture, Box(*refusal.box) if refusal else None))
        return None

    def _pictures(self, clip: Clip, pipeline: Pipeline | None = None) -> Iterator[DecodedFrame]:
        """A clip's frames in colour. Stored walks and masks have no scene to show."""
        if clip.is_stored_walk:
            return
        self.job.step = "Taking pictures"
        # The clip's outcome says already what is wrong with it.
        with suppress(UnreadableError):
            footage = (pipeline or self.pipeline).open(clip.path, colour=True)
            for frame in () if footage.is_masks else footage:
                self._on_frame(frame.time)
                yield frame
