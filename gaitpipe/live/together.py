"""Run several sources at once, and pass on their findings one at a time."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event

from ..pipeline import Pipeline
from ..progress import CancelledError
from .source import Finding, Source

_TICK = 0.25
"""Seconds."""


def findings(
    sources: Sequence[Source], pipeline: Pipeline, stop: Event | None
) -> Generator[tuple[Source, Finding] | None, None, None]:
    """Yield each finding with its source, and None a few times a second while there is none.

    A source waits until the next finding is asked for. So it knows that its own has been dealt with, and
    findings never pile up. If one source fails, all stop and its error is raised.
    """
    inbox: SimpleQueue[tuple[Source, Finding, Event]] = SimpleQueue()
    stopping, abandoned = Event(), Event()

    def run(source: Source) -> None:
        def report(finding: Finding) -> None:
            dealt_with = Event()
            inbox.put((source, finding, dealt_with))
            while not dealt_with.wait(_TICK):
                if abandoned.is_set():
                    raise CancelledError

        with suppress(CancelledError):
            source.run(pipeline, report, stopping)

    with ThreadPoolExecutor(len(sources), thread_name_prefix="gaitpipe-source") as threads:
        try:
            runs = [threads.submit(run, source) for source in sources]
            while not all(each.done() for each in runs):
                if (stop and stop.is_set()) or any(each.done() and each.exception() for each in runs):
                    stopping.set()
                try:
                    source, finding, dealt_with = inbox.get(timeout=_TICK)
                except Empty:
                    yield None
                else:
                    yield source, finding
                    dealt_with.set()
        finally:
            stopping.set()
            abandoned.set()
    for each in runs:
        each.result()
