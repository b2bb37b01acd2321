"""Long work, run in the background so that it outlasts the page that started it."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import GaitpipeError
from ..gallery import Gallery
from ..inputs import Clip
from ..pipeline import Outcome
from ..progress import CancelledError, Item, check_cancelled
from ..stages.reason import Reason
from . import wording
from .job_results import ClipResult, JobResults, new_id
from .records import JobRecord, Kind, State
from .snapshot import Erasure, GallerySnapshot
from .uploads import Uploads
from .workspace import delete

LIFETIME = 3600
"""Seconds that results last once nobody looks at them. They may show people who never agreed."""
UPLOAD_LIFETIME = 600
"""Seconds that a job which was never started lasts, once its files have stopped coming."""
UPLOAD_PAUSE = 5
"""Seconds after which such a job is listed, since its page may have been closed."""
_JOBS_AT_ONCE = 2
"""A short clip needn't wait for a long recording. More jobs would only share the same cores."""

_NOT_REACHED = Reason("not_reached", "The work was stopped before this was read. Give it again.")


class Job:
    """A batch of uploaded clips, how far the work on them has come, and its results.

    Args:
        name: Whom to enrol. Without it, each folder is enrolled under its own name.
        agreed: Whether the people who are new to the gallery have agreed to be enrolled.
    """

    def __init__(self, kind: Kind, workspace: Path, *, name: str | None, agreed: bool) -> None:
        self.id = new_id()
        self.kind = kind
        self.tab = "identify" if kind == "demo" else kind
        self.name = name
        self.agreed = agreed
        self.person_ids: dict[str, int] = {}
        """Whom each name that the user gave stands for, since people may be renamed or merged."""
        self.erased_folders: set[str] = set()
        """The uploaded folders whose people have been erased since."""

        self.folder = workspace / self.id
        self.uploads = Uploads(self.folder / "The upload")
        self.results = JobResults()
        self.notices: list[Reason] = []
        self.error: Reason | None = None

        self.state: State = "receiving"
        self.step = ""
        self.done = 0
        self.total = 0
        self.seconds_read = 0.0
        self.cancel = threading.Event()
        self.future: Future[None] | None = None
        self.created = time.time()
        self.last_used = time.monotonic()

    @property
    def is_busy(self) -> bool:
        return self.state in ("waiting", "working")

    @property
    def is_listed(self) -> bool:
        """Whether pages list it. While files arrive, it belongs to the page that sends them."""
        return self.state != "receiving" or self.uploads.idle_seconds > UPLOAD_PAUSE

    @property
    def has_expired(self) -> bool:
        if self.state == "receiving":
            return self.uploads.idle_seconds > UPLOAD_LIFETIME
        return not self.is_busy and time.monotonic() - self.last_used > LIFETIME

    @property
    def was_emptied(self) -> bool:
        """Whether it has ended, and erasures have left nothing of its results."""
        has_ended = self.state != "receiving" and not self.is_busy
        return has_ended and self.results.were_all_erased

    def record(self, state: State, snapshot: GallerySnapshot) -> JobRecord:
        current_name = partial(self.current_name, people=snapshot)
        clips = [clip.record(snapshot, current_name) for clip in self.results.clips]
        return JobRecord.of(self, state=state, clips=clips)

    # The names that the user gave, and the people whom they stand for.

    @property
    def names_by_folder(self) -> bool:
        return self.kind == "enrol" and not self.name

    @property
    def names_given(self) -> set[str]:
        names = {found.meant_for for found in self.results.walks if found.meant_for}
        if self.name:
            names.add(self.name)
        if self.names_by_folder:
            names |= self.uploads.top_folders - self.erased_folders
        return names

    @property
    def unknown_names(self) -> set[str]:
        """The given names that don't stand for an enrolled person yet."""
        return self.names_given - self.person_ids.keys()

    def current_name(self, given: str | None, people: Gallery | GallerySnapshot) -> str | None:
        """Return what the person to whom the user gave this name is called now."""
        person_id = self.person_ids.get(given) if given else None
        if person_id is None:
            return given
        person = people.person(person_id)
        return person.name if person else given

    def look_up_names(self, gallery: Gallery) -> None:
        """Note whom each given name stands for, as soon as somebody has it."""
        for name in self.unknown_names:
            # A folder may be called something that no person can be.
            with suppress(GaitpipeError):
                person = gallery.person(name)
                if person:
                    # The dictionary is replaced, since other threads may be reading it.
                    self.person_ids = self.person_ids | {name: person.id}

    def release_names(self, snapshot: GallerySnapshot) -> None:
        """Let the names of people who have left the gallery stand for whoever gets them next."""
        self.person_ids = {
            name: person_id
            for name, person_id in self.person_ids.items()
            if snapshot.person(person_id)
        }

    # Erasures.

    def is_all_about(self, erasure: Erasure) -> bool:
        """Whether it enrols just one person, who has been erased."""
        return self.name in self._names_given_to(erasure)

    def forget_people(self, erasure: Erasure) -> None:
        """Delete the walks and folders that are known to be theirs, and nothing of anyone else."""
        names = self._names_given_to(erasure)
        folders = names & self.uploads.top_folders if self.names_by_folder else set()
        self.erased_folders |= folders
        self.results.forget_people(erasure, names=names, folders=folders)
        for folder in folders:
            self.uploads.delete_folder(folder)

    def blank_erased_names(self) -> None:
        self.results.blank_erased_names()
        for erasure in self.results.erasures:
            if self.error:
                self.error = erasure.blank_reason(self.error)

    def _names_given_to(self, erasure: Erasure) -> set[str]:
        return {name for name, person in self.person_ids.items() if person in erasure.person_ids}

    # The work, from its start to its end.

    def check_receiving(self) -> None:
        if self.state != "receiving":
            raise GaitpipeError(
                "This job has already been started or stopped. Begin a new one.", "started"
            )

    def check_ready(self, *, one_person: bool) -> None:
        """Raise unless the job can be started."""
        self.check_receiving()
        lacks_files = self.kind != "demo" and len(self.uploads) == 0
        if lacks_files or self.uploads.receiving:
            raise GaitpipeError(
                "The job's files have not arrived yet. Send them first.", "no_files"
            )
        folders = self.uploads.sibling_folders()
        if self.name and not one_person and len(folders) > 1:
            raise GaitpipeError(
                f"These clips lie in several folders, such as {folders[0]} and {folders[1]}, "
                "which may be several people's. "
                "Enrol them as several, or say that they all show one person.",
                "several_folders",
            )
        if self.names_by_folder and not self.names_given:
            raise GaitpipeError(wording.NO_NAME, "no_name")

    def run(self, work: Callable[[], None]) -> None:
        self.state = "working"
        final_state: State = "failed"
        try:
            work()
            final_state = "done"
        except CancelledError:
            final_state = "cancelled"
        except Exception as error:
            self.error = wording.why_refused(wording.failure(error))
        finally:
            self._end(final_state)

    def progress(self, items: Iterable[Item], label: str, total: int, /) -> Iterator[Item]:
        """Yield the items of one step of the work, counting those that are done."""
        self.step = label
        self.done = 0
        self.total = total
        for item in items:
            check_cancelled(self.cancel)
            yield item
            self.done += 1
            self.seconds_read = 0

    def on_frame(self, seconds: float) -> None:
        """Note how far a clip has been read. Only clips read in this process tell of that."""
        check_cancelled(self.cancel)
        self.seconds_read = max(seconds, 0)

    def add_result(self, clip: Clip, result: ClipResult) -> None:
        """Add a clip's line to the results, unless its person has been erased meanwhile."""
        if self.names_by_folder and clip.first_folder:
            result.meant_for = clip.relative.parts[0]
        else:
            result.meant_for = self.name
        for found in result.walks:
            found.meant_for = result.meant_for

        self.results.sources_seen.add(result.outcome.source)
        for erasure in self.results.erasures:
            result.blank_names(erasure)
        # This is asked last, since another thread may be applying an erasure.
        if result.meant_for not in self.erased_folders:
            self.results.clips.append(result)

    def stop(self) -> None:
        """Ask the work to end. What it has done so far stays."""
        self.cancel.set()
        if self.state == "receiving":
            self._end("cancelled")
        elif self.future and self.future.cancel():
            # It was still waiting for its turn, so no thread will end it.
            self._end("cancelled")

    def _end(self, state: State) -> None:
        """Give a line to each input that has none yet, and delete the uploads."""
        try:
            for clip, reason in self.uploads.survey().items():
                source = self.uploads.given_name(clip.path)
                if source not in self.results.sources_seen:
                    outcome = Outcome(source, reason=reason or _NOT_REACHED, unreadable=True)
                    self.add_result(clip, ClipResult(outcome))
        finally:
            delete(self.uploads.folder)
            self.last_used = time.monotonic()
            self.state = state


class Jobs:
    """The jobs that have not been cleared, and the threads that run them."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._threads = ThreadPoolExecutor(_JOBS_AT_ONCE)

    def __iter__(self) -> Iterator[Job]:
        """The newest comes first."""
        return reversed(list(self._jobs.values()))

    def __getitem__(self, job_id: str) -> Job:
        """Return a job, and put off its expiry, since somebody is looking at it."""
        job = self._jobs.get(job_id)
        if job is None:
            raise GaitpipeError(
                "These results have been cleared. That happens an hour after they were last "
                "opened, and when the person whom they show is erased.",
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
        """Stop these jobs and delete their files."""
        jobs = list(jobs)
        for job in jobs:
            self._jobs.pop(job.id, None)
            job.stop()
        # A job that was still running could write more files after its folder is deleted.
        wait([job.future for job in jobs if job.future and not job.future.cancelled()])
        for job in jobs:
            delete(job.folder)

    def expire(self) -> None:
        self.remove(job for job in self if job.has_expired)

    def close(self) -> None:
        self.remove(self)
        self._threads.shutdown()
