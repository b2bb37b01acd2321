"""Results go to stdout, messages and progress to stderr, and users' text stays text in both."""

import io
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, Self

import typer

from ..errors import GaitpipeError
from ..output.tables import csv_line
from ..progress import Item, Notice
from ..stages.reason import Reason
from .hints import with_hint

Style = Literal["table", "json", "csv"]

CLOSED_PIPE_STATUS = 141
"""What a shell reports for a program that SIGPIPE ended."""

# Control characters, line separators, changes of writing direction, and bytes that weren't Unicode.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _NOT_TEXT.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(line: str = "") -> None:
    try:
        print(plain(line), flush=True)
    except OSError as error:
        # Python would otherwise fail again as it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(CLOSED_PIPE_STATUS) from error
        raise GaitpipeError(f"The results can't be printed ({error.strerror}).") from error


def say_json(record: Mapping[str, object]) -> None:
    say(json.dumps(record))


def note(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def show(notice: Notice) -> None:
    note(f"Warning: {with_hint(notice.message, notice.code)}")


def results(work: Iterable[Item | Notice]) -> Iterator[Item]:
    """Pass on a use case's results, and print its notices."""
    for item in work:
        if isinstance(item, Notice):
            show(item)
        else:
            yield item


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned rows, never wrapped or cut, so that each can be searched. Empty columns are left out."""
    from rich.cells import cell_len

    body = [["" if cell is None else plain(cell) for cell in row] for row in rows]
    filled = [(title, *cells) for title, *cells in zip(columns, *body, strict=True) if any(cells)]
    widths = [max(map(cell_len, column)) for column in filled]
    for row in zip(*filled, strict=True):
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        say("  ".join(cells).rstrip())


class Listing:
    """Results as JSON Lines or CSV while they come, or as a table once they end or are interrupted."""

    def __init__(self, *columns: str, style: Style) -> None:
        self._columns, self._style = columns, style
        self._rows: list[Sequence[object]] = []
        self._keys: list[str] = []
        self._footnotes: dict[Reason, str] = {}
        if style == "csv" and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            # CSV has no escapes, and Windows would give a file a code page that lacks most letters.
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)

    def add(self, record: Mapping[str, object], *cells: object) -> None:
        """The first `record` sets the columns of CSV. `cells` are its row of the table."""
        if self._style == "json":
            say_json(record)
        elif self._style == "csv":
            if not self._keys:
                self._keys = list(record)
                say(csv_line(self._keys))
            say(csv_line(map(record.get, self._keys)))
        else:
            self.add_row(*cells)

    def add_row(self, *cells: object) -> None:
        """A row that only the table has. The columns after its last cell stay empty."""
        if self._style == "table":
            self._rows.append([*cells, *[None] * (len(self._columns) - len(cells))])

    def footnote(self, reason: Reason | None) -> str | None:
        """Have the table give a reason once, beneath it. Returns the cell that refers to it."""
        if reason is None:
            return None
        if reason not in self._footnotes:
            earlier = sum(each.code == reason.code for each in self._footnotes)
            self._footnotes[reason] = f"{reason.code} ({earlier + 1})" if earlier else reason.code
        return self._footnotes[reason]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._rows:
            return
        table(self._columns, self._rows)
        if self._footnotes:
            say()
        for reason, label in self._footnotes.items():
            say(f"{label}: {with_hint(reason.rstrip('.') + '.', reason.code)}")


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, with a bar if somebody is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Redirected results are printed above the bar, on stderr, which is right only if both are the terminal.
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=total, description=label)


def span(start: float | None, end: float | None) -> str | None:
    return None if start is None or end is None else f"{start:.2f}-{end:.2f}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def on_signals(handle: Callable[[int], object], *names: str) -> Iterator[None]:
    """Handle these signals during the block. Windows lacks SIGHUP, and `nohup` asks that it be ignored."""
    numbers = [each for each in signal.Signals if each.name in names]
    heeded = [
        each
        for each in numbers
        if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN
    ]
    earlier = {each: signal.signal(each, lambda number, _: handle(number)) for each in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def escape_what_cannot_be_encoded() -> None:
    """A name in Chinese must not end a run whose output is ASCII or a Windows code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
