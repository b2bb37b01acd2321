"""Watch a folder that one camera's recorder writes videos into."""

from collections import deque
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..errors import GaitpipeError
from ..pipeline import Pipeline
from ..stages.reason import StoppedError
from ..stages.walk import Walk
from .arrivals import Arrivals, Video
from .chain import Chain, StillGrowingError
from .journal import Journal
from .source import Report, Source

LEAD_IN = 15.0
"""Seconds that are read again before a new video, if a pass may have begun in those before it."""


@dataclass(frozen=True)
class Recordings(Source):
    folder: Path
    journal: Path

    def run(self, pipeline: Pipeline, report: Report, stop: Event) -> None:
        def tell(code: str, message: str) -> None:
            report(self.notice(code, message))

        with (
            closing(Journal(self.journal, self.folder)) as journal,
            closing(Arrivals(self.folder, journal, tell=tell, stop=stop)) as arrivals,
        ):
            tell("connected", "watching for videos.")
            upcoming: deque[tuple[Video, float]] = deque()
            while True:
                if not upcoming and (video := arrivals.next()):
                    upcoming += [*_lead_in(video, arrivals, journal), (video, 0)]
                chain = Chain(upcoming, arrivals, journal, pipeline, tell=tell, stop=stop)
                try:
                    _follow(chain, pipeline, report)
                except StillGrowingError:
                    # The pass that the cut ran through is dropped, and found whole when these are read again.
                    arrivals.give_back([*chain.unfinished, upcoming.pop()[0]])
                except StoppedError as error:
                    raise GaitpipeError(f"{self.name}: {error.reason}", error.reason.code) from None


def _follow(chain: Chain, pipeline: Pipeline, report: Report) -> None:
    for found in pipeline.stream(chain):
        if not isinstance(found, Walk):
            report(found)
        elif walk := chain.claim(found):
            report(walk)
            chain.note(found)
    chain.finish()


def _lead_in(video: Video, arrivals: Arrivals, journal: Journal) -> list[tuple[Video, float]]:
    """Return the videos to read again, in order, each with the time to start from."""
    lead_in: list[tuple[Video, float]] = []
    wanted = LEAD_IN
    for path in arrivals.before(video.path):
        read = journal.read.get(path)
        if wanted <= 0 or read is None or not read.moving:
            break
        lead_in.insert(0, (Video(path, read.version), max(read.seconds - wanted, 0)))
        wanted -= read.seconds
    return lead_in
