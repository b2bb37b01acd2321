"""Everything that the commands print.

Results go to stdout, and messages and progress to stderr. In both, the control characters in a
name or a path are spelt out, so that a terminal never obeys them.
"""

import io
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NoReturn, Self

import typer

from ..errors import GaitpipeError
from ..output.tables import csv_line
from ..progress import Item, Notice
from ..stages.reason import Reason
from .hints import with_hint

Style = Literal["table", "json", "csv"]

CLOSED_PIPE_STATUS = 141
"""What a shell reports for a program that SIGPIPE ended."""

# Control characters, line separators, changes of writing direction, and undecodable bytes.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _NOT_TEXT.sub(_escaped, str(text))


def _escaped(match: re.Match[str]) -> str:
    return match.group().encode("unicode_escape").decode("ascii")


def say(line: str = "") -> None:
    """Print a line of results."""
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
    """Print a message for the user, apart from the results."""
    print(plain(message), file=sys.stderr, flush=True)


def show(notice: Notice) -> None:
    """Print a notice as a warning."""
    note(f"Warning: {with_hint(notice.message, notice.code)}")


def finish(*, failed: bool) -> NoReturn:
    """End a command, with status 1 if any of its inputs failed."""
    raise typer.Exit(1 if failed else 0)


def results(work: Iterable[Item | Notice]) -> Iterator[Item]:
    """Pass on a use case's results, and print its notices."""
    for item in work:
        if isinstance(item, Notice):
            show(item)
        else:
            yield item


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned rows, without the columns that are empty.

    A row is never wrapped or cut, so that it can be searched.
    """
    from rich.cells import cell_len

    body = [[_cell_text(cell) for cell in row] for row in rows]
    filled = [index for index in range(len(columns)) if any(row[index] for row in body)]
    if not filled:
        return
    lines = [list(columns), *body]
    # Some characters, as in Chinese, are two cells wide.
    widths = {index: max(cell_len(line[index]) for line in lines) for index in filled}
    for line in lines:
        cells = []
        for index, width in widths.items():
            padding = " " * (width - cell_len(line[index]))
            cells.append(line[index] + padding)
        say("  ".join(cells).rstrip())


def _cell_text(cell: object) -> str:
    return "" if cell is None else plain(cell)


class Listing:
    """Prints a command's results in the style that was asked for.

    JSON Lines and CSV are printed as they come. A table is printed when the `with` block ends,
    even if it is interrupted.
    """

    def __init__(self, *columns: str, style: Style) -> None:
        self._columns = columns
        self._style = style
        self._rows: list[Sequence[object]] = []
        self._keys: list[str] = []
        self._footnotes: dict[Reason, str] = {}
        if style == "csv" and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            # CSV has no escapes, and on Windows a file's default code page lacks most letters.
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)

    def add(self, record: Mapping[str, object], *cells: object) -> None:
        """Add one result, as a `record` for JSON and CSV, and as the `cells` of a table's row.

        The first record's keys are the columns of CSV.
        """
        if self._style == "json":
            say_json(record)
        elif self._style == "csv":
            if not self._keys:
                self._keys = list(record)
                say(csv_line(self._keys))
            say(csv_line(record.get(key) for key in self._keys))
        else:
            self.add_row(*cells)

    def add_row(self, *cells: object) -> None:
        """Add a row that only the table has. The columns after its last cell stay empty."""
        if self._style == "table":
            empty = [None] * (len(self._columns) - len(cells))
            self._rows.append([*cells, *empty])

    def footnote(self, reason: Reason | None) -> str | None:
        """Have the table give a reason once, beneath it. Returns the cell that refers to it."""
        if reason is None:
            return None
        if reason not in self._footnotes:
            # Different sentences with one code are told apart by a number.
            with_same_code = [other for other in self._footnotes if other.code == reason.code]
            label = reason.code
            if with_same_code:
                label += f" ({len(with_same_code) + 1})"
            self._footnotes[reason] = label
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
            sentence = reason.rstrip(".") + "."
            say(f"{label}: {with_hint(sentence, reason.code)}")


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, with a bar if somebody is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Rich can keep results above the bar, but it sends them to stderr to do so. That is right only
    # if stdout is the terminal too.
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=total, description=label)


def span(start: float | None, end: float | None) -> str | None:
    """Such as "1.20-4.80"."""
    if start is None or end is None:
        return None
    return f"{start:.2f}-{end:.2f}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 walk" or "1,200 walks"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


@contextmanager
def on_signals(handle: Callable[[int], object], *names: str) -> Iterator[None]:
    """Handle these signals during the block. They are given by name, since Windows lacks SIGHUP."""
    earlier = {}
    for each in signal.Signals:
        if each.name not in names:
            continue
        # `nohup` asks that SIGHUP be ignored.
        if each.name == "SIGHUP" and signal.getsignal(each) == signal.SIG_IGN:
            continue
        earlier[each] = signal.signal(each, lambda number, _: handle(number))
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def escape_what_cannot_be_encoded() -> None:
    """A name in Chinese must not end a run whose output is ASCII or a Windows code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
