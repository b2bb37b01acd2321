"""Long work, run in the background so that it outlasts the page that started it."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Gallery, Person
from ..inputs import Clip
from ..pipeline import Outcome
from ..progress import CancelledError, Item, check_cancelled
from ..stages.reason import Reason
from . import wording
from .findings import FoundWalk, ReadClip, new_id
from .records import JobRecord, Kind, State
from .roster import Erasure
from .uploads import Uploads, delete

LIFETIME = 3600
"""Seconds that results last once nobody looks at them. They show people who may not have agreed."""
UPLOAD_LIFETIME = 600
"""Seconds that a job which was never started lasts, once its files have stopped coming."""
UPLOAD_PAUSE = 5
"""Seconds after which such a job is listed, since its page may have been closed."""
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
        self._erasures: list[Erasure] = []
        """Those since the job began. They apply also to the clips that it has yet to read."""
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
    def is_listed(self) -> bool:
        """A job whose files are arriving belongs to the page that sends them."""
        return self.state != "receiving" or self.uploads.silence > UPLOAD_PAUSE

    @property
    def has_expired(self) -> bool:
        if self.state == "receiving":
            return self.uploads.silence > UPLOAD_LIFETIME
        return not self.is_busy and time.monotonic() - self.last_used > LIFETIME

    @property
    def was_emptied(self) -> bool:
        """Whether erasures have left nothing of its results."""
        has_ended = self.state != "receiving" and not self.is_busy
        return has_ended and bool(self._erasures and self.read) and not self.clips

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
        return JobRecord.of(
            self, state=state, clips=[clip.record(self.name_now) for clip in self.clips]
        )

    def add(self, clip: Clip, read: ReadClip) -> None:
        read.meant_for = (
            clip.relative.parts[0] if self.names_by_folder and clip.first_folder else self.name
        )
        for found in read.walks:
            found.meant_for = read.meant_for
        self.read.add(read.outcome.source)
        for erasure in self._erasures:
            read.blank(erasure.blank)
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

    def look_up_names(self, gallery: Gallery) -> None:
        """Note whom each name that the user gave stands for, as soon as somebody has it."""
        for name in self.names_given - self.people.keys():
            # A folder may be called something that no person can be.
            with suppress(GaitpipeError):
                if person := gallery.person(name):
                    self.people = self.people | {name: person}

    def follow_people(self, gallery: Gallery) -> None:
        """Follow renames and merges."""
        people = {name: gallery.person(person) for name, person in self.people.items()}
        self.people = {name: person for name, person in people.items() if person}
        for found in self.walks:
            if found.added_to:
                found.added_to = gallery.person(found.added_to)

    def is_all_about(self, erasure: Erasure) -> bool:
        return self.name in self._names_given_to(erasure)

    def forget_people(self, erasure: Erasure) -> None:
        """Delete the walks and folders that are known to be theirs, and nothing of anyone else."""
        self._erasures.append(erasure)
        names = self._names_given_to(erasure)
        folders = names & self.uploads.top_folders if self.names_by_folder else set()
        self.erased_folders |= folders
        for clip in [clip for clip in self.clips if clip.meant_for in folders]:
            self.clips.remove(clip)
        for folder in folders:
            self.uploads.delete_folder(folder)
        self.forget([found for found in self.walks if found.now.person_id in erasure.people])
        for found in self.walks:
            if found.meant_for in names:
                # The name was only tried on this walk, and refused.
                found.meant_for = None
                found.left_out = None

    def blank_erased_names(self) -> None:
        for erasure in self._erasures:
            for clip in list(self.clips):
                clip.blank(erasure.blank)
            if self.error:
                self.error = Reason(self.error.code, erasure.blank(self.error))

    def forget_unclaimed(self) -> None:
        """A file that bore an erased name shows that person, unless it is known to show another."""
        for clip in [clip for clip in self.clips if clip.bore_an_erased_name]:
            if not clip.walks:
                self.clips.remove(clip)
            elif not clip.meant_for:
                judged = [found for found in clip.walks if found.now.revision]
                self.forget([found for found in judged if not found.now.person_id])

    def _names_given_to(self, erasure: Erasure) -> set[str]:
        return {name for name, person in self.people.items() if person.id in erasure.people}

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
                    self.add(
                        clip,
                        ReadClip(Outcome(source, reason=reason or _NOT_REACHED, unreadable=True)),
                    )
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

    def check_receiving(self) -> None:
        if self.state != "receiving":
            raise GaitpipeError(
                "This job has already been started or stopped. Begin a new one.", "started"
            )

    def check_ready(self, *, one_person: bool) -> None:
        """Raise unless the job can be started."""
        self.check_receiving()
        if self.uploads.receiving or (self.kind != "demo" and not len(self.uploads)):
            raise GaitpipeError(
                "The job's files have not arrived yet. Send them first.", "no_files"
            )
        folders = self.uploads.sibling_folders()
        if self.name and not one_person and len(folders) > 1:
            raise GaitpipeError(
                f"These clips lie in several folders, such as {folders[0]} and {folders[1]}, which may be "
                "several people's. Enrol them as several, or say that they all show one person.",
                "several_folders",
            )
        if self.names_by_folder and not self.names_given:
            raise GaitpipeError(wording.NO_NAME, "no_name")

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
        self.remove(job for job in self if job.has_expired)

    def close(self) -> None:
        self.remove(self)
        self._threads.shutdown()
