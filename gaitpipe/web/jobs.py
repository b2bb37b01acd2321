"""Long work, run in the background so that it outlasts the page that started it."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Person
from ..inputs import Clip
from ..pipeline import Outcome
from ..progress import CancelledError, Item, check_cancelled
from ..stages.reason import Reason
from . import wording
from .findings import FoundWalk, ReadClip, new_id
from .records import JobRecord, Kind, State
from .uploads import Uploads, delete

LIFETIME = 3600
"""Seconds that results last once nobody looks at them. They show people who may not have agreed."""
_AT_ONCE = 2
"""A short clip needn't wait for a long recording. More jobs would only share the same cores."""

_NOT_REACHED = Reason("not_reached", "The work was stopped before this was read. Give it again.")


class Job:
    """One thread adds to a job's clips while others read or remove them, so that list is never replaced."""

    def __init__(self, kind: Kind, workspace: Path, *, name: str | None, agreed: bool) -> None:
        self.id = new_id()
        self.kind, self.name, self.agreed = kind, name, agreed
        self.tab = "identify" if kind == "demo" else kind
        self.people: dict[str, Person] = {}
        """Whom each name that the user gave stands for, since people may be renamed, merged or erased."""
        self.erased_folders: set[str] = set()
        self.folder = workspace / self.id
        self.uploads = Uploads(self.folder / "The upload")
        self.state: State = "receiving"
        self.step, self.done, self.total = "", 0, 0
        self.seconds_read = 0.0
        self.clips: list[ReadClip] = []
        self.read: set[str] = set()
        """The sources of the clips that have had a line, which they may have lost since."""
        self.notices: list[Reason] = []
        self.error: Reason | None = None
        self.cancel = threading.Event()
        self.created = time.time()
        self.last_used = time.monotonic()
        self.future: Future[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self.state in ("waiting", "working")

    @property
    def names_given(self) -> set[str]:
        folders = self.uploads.top_folders - self.erased_folders if self.names_by_folder else set()
        return set(filter(None, [self.name, *folders, *(found.meant_for for found in self.walks)]))

    @property
    def names_by_folder(self) -> bool:
        return self.kind == "enrol" and not self.name

    @property
    def walks(self) -> list[FoundWalk]:
        return [found for clip in self.clips for found in clip.walks]

    def name_now(self, given: str | None) -> str | None:
        return self.people[given].name if given in self.people else given

    def record(self, state: State) -> JobRecord:
        return JobRecord.of(self, state=state, clips=[clip.record(self.name_now) for clip in self.clips])

    def add(self, clip: Clip, read: ReadClip) -> None:
        read.meant_for = clip.relative.parts[0] if self.names_by_folder and clip.first_folder else self.name
        for found in read.walks:
            found.meant_for = read.meant_for
        self.read.add(read.outcome.source)
        if read.meant_for not in self.erased_folders:
            self.clips.append(read)

    def forget(self, walks: Collection[FoundWalk]) -> None:
        """Delete walks and their pictures. A clip's line goes with its last walk."""
        for clip in [clip for clip in self.clips if any(found in walks for found in clip.walks)]:
            clip.walks = [found for found in clip.walks if found not in walks]
            if not clip.walks:
                self.clips.remove(clip)
        for found in walks:
            found.delete_pictures()

    def drop(self, erased: Collection[int]) -> bool:
        """Delete what it holds of these people, and nothing of anyone else. Returns whether that was all."""
        names = {name for name, person in self.people.items() if person.id in erased}
        walks = [found for found in self.walks if found.now.person_id in erased or found.meant_for in names]
        for name in names & self.uploads.top_folders if self.names_by_folder else ():
            self.erased_folders.add(name)
            for clip in [clip for clip in self.clips if clip.meant_for == name]:
                self.clips.remove(clip)
            self.uploads.delete_folder(name)
        self.forget(walks)
        return self.name in names or (bool(walks) and not self.clips and not self.is_busy)

    def run(self, work: Callable[[], None]) -> None:
        self.state = "working"
        state: State = "failed"
        try:
            work()
            state = "done"
        except CancelledError:
            state = "cancelled"
        except Exception as error:
            self.error = wording.why_refused(wording.failure(error))
        finally:
            self.end(state)

    def end(self, state: State) -> None:
        """Give a line to each input that has none yet, and delete the uploads."""
        try:
            for clip, reason in self.uploads.survey().items():
                if (source := self.uploads.given_name(clip.path)) not in self.read:
                    self.add(clip, ReadClip(Outcome(source, reason=reason or _NOT_REACHED, unreadable=True)))
        finally:
            delete(self.uploads.folder)
            self.state, self.last_used = state, time.monotonic()

    def progress(self, items: Iterable[Item], label: str, total: int, /) -> Iterator[Item]:
        self.step, self.done, self.total = label, 0, total
        for item in items:
            check_cancelled(self.cancel)
            yield item
            self.done, self.seconds_read = self.done + 1, 0

    def reach(self, seconds: float) -> None:
        """Is told of each frame that this process reads, as it does a job's only clip."""
        check_cancelled(self.cancel)
        self.seconds_read = max(seconds, 0)

    def note(self, notice: Reason) -> None:
        """Other notices are about one clip or person, and are worked out when those are shown."""
        if notice.code == "mixed_masks":
            self.notices.append(Reason(notice.code, wording.sentence(notice)))

    def check_receiving(self) -> None:
        if self.state != "receiving":
            raise GaitpipeError("This job has already been started or stopped. Begin a new one.", "started")

    def stop(self) -> None:
        """Ask the work to end. What it has done so far stays."""
        self.cancel.set()
        if self.state == "receiving" or (self.future and self.future.cancel()):
            self.end("cancelled")


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._threads = ThreadPoolExecutor(_AT_ONCE)

    def __iter__(self) -> Iterator[Job]:
        """The newest comes first."""
        return reversed(list(self._jobs.values()))

    def __getitem__(self, job_id: str) -> Job:
        if (job := self._jobs.get(job_id)) is None:
            raise GaitpipeError(
                "These results have been cleared. That happens an hour after they were last opened, "
                "and when the person whom they show is erased.",
                "no_such_job",
            )
        job.last_used = time.monotonic()
        return job

    def add(self, job: Job) -> None:
        self._jobs[job.id] = job

    def start(self, job: Job, work: Callable[[], None]) -> None:
        job.check_receiving()
        job.state = "waiting"
        job.future = self._threads.submit(job.run, work)

    def remove(self, jobs: Iterable[Job]) -> None:
        """Stop these jobs and wait for them, so that they write nothing once their files are deleted."""
        jobs = list(jobs)
        for job in jobs:
            self._jobs.pop(job.id, None)
            job.stop()
        wait([job.future for job in jobs if job.future and not job.future.cancelled()])
        for job in jobs:
            delete(job.folder)

    def expire(self) -> None:
        idle = (job for job in self if not job.is_busy and not job.uploads.receiving)
        self.remove(job for job in idle if time.monotonic() - job.last_used > LIFETIME)

    def close(self) -> None:
        self.remove(self)
        self._threads.shutdown()
