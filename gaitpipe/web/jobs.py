"""Long work, run in the background so that it outlasts the page that started it."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Literal, TypeVar

from ..errors import GaitpipeError
from ..progress import CancelledError, check_cancelled
from ..stages.reason import Reason
from .findings import FoundWalk, ReadClip, new_id
from .uploads import Uploads
from .workspace import delete

Item = TypeVar("Item")
Kind = Literal["enrol", "identify", "sort", "sort_kept", "demo"]
State = Literal["receiving", "waiting", "working", "done", "cancelled", "failed"]

LIFETIME = 3600
"""Seconds that results last once nobody looks at them. They show people who may not have agreed."""
_AT_ONCE = 2
"""A short clip needn't wait for a long recording. More jobs would only share the same cores."""

_log = logging.getLogger(__name__)


class Job:
    """One thread adds to a job's lists while others read them, so a list that loses items is replaced."""

    def __init__(self, kind: Kind, workspace: Path, *, name: str | None, agreed: bool) -> None:
        self.id = new_id()
        self.kind = kind
        self.name, self.agreed = name, agreed
        self.folder = workspace / self.id
        self.uploads = Uploads(self.folder / "The upload")
        self.state: State = "receiving"
        self.step, self.done, self.total = "", 0, 0
        self.seconds_read = 0.0
        """How far into its clip the work has come, when clips are read one at a time."""
        self.clips: list[ReadClip] = []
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
    def takes_files(self) -> bool:
        return self.kind not in ("sort_kept", "demo")

    @property
    def walks(self) -> list[FoundWalk]:
        return [found for clip in self.clips for found in clip.walks]

    def progress(self, items: Iterable[Item], label: str, total: int, /) -> Iterator[Item]:
        self.step, self.done, self.total = label, 0, total
        for item in items:
            check_cancelled(self.cancel)
            yield item
            self.done, self.seconds_read = self.done + 1, 0

    def check_receiving(self) -> None:
        if self.state != "receiving":
            raise GaitpipeError("This job has already been started or stopped. Begin a new one.", "started")

    def delete_files(self) -> None:
        delete(self.folder)

    def stop(self) -> None:
        """Ask the work to end. What it has done so far stays."""
        self.cancel.set()
        if self.state == "receiving" or (self.future and self.future.cancel()):
            self.uploads.delete()
            self.state = "cancelled"


class Jobs:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._jobs: dict[str, Job] = {}
        self._threads = ThreadPoolExecutor(_AT_ONCE)

    def __iter__(self) -> Iterator[Job]:
        """The newest comes first."""
        return reversed(list(self._jobs.values()))

    def __getitem__(self, job_id: str) -> Job:
        if (job := self._jobs.get(job_id)) is None:
            raise GaitpipeError(
                "These results have been cleared. That happens an hour after they were last opened, "
                "and whenever a person is erased.",
                "no_such_job",
            )
        job.last_used = time.monotonic()
        return job

    def create(self, kind: Kind, *, name: str | None = None, agreed: bool = False) -> Job:
        job = Job(kind, self._workspace, name=name, agreed=agreed)
        self._jobs[job.id] = job
        return job

    def start(self, job: Job, work: Callable[[], None]) -> None:
        job.check_receiving()
        job.state = "waiting"
        job.future = self._threads.submit(_run, job, work)

    def remove(self, jobs: Iterable[Job]) -> None:
        """Stop these jobs and wait for them, so that they write nothing once their files are deleted."""
        jobs = list(jobs)
        for job in jobs:
            self._jobs.pop(job.id, None)
            job.stop()
        wait([job.future for job in jobs if job.future and not job.future.cancelled()])
        for job in jobs:
            job.delete_files()

    def expire(self) -> None:
        idle = (job for job in self if not job.is_busy and not job.uploads.receiving)
        self.remove(job for job in idle if time.monotonic() - job.last_used > LIFETIME)

    def close(self) -> None:
        self.remove(self)
        self._threads.shutdown()


def _run(job: Job, work: Callable[[], None]) -> None:
    job.state = "working"
    state: State = "failed"
    try:
        work()
        state = "done"
    except CancelledError:
        state = "cancelled"
    except GaitpipeError as error:
        job.error = Reason(error.code, str(error))
    except Exception as error:
        _log.exception("A job failed")
        job.error = Reason("crashed", f"Something went wrong ({error!r}). Please report this as a bug.")
    finally:
        job.uploads.delete()
        job.state, job.last_used = state, time.monotonic()
