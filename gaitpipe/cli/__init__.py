"""The `gaitpipe` command: parse, call the library, print.

Commands import the library only once they run, so that `--help` loads nothing numeric.
"""

import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..errors import GaitpipeError
from . import devices, gallery, options, terminal
from .enroll import enroll
from .evaluate import evaluate
from .export import export
from .features import features
from .group import group
from .hints import with_hint
from .identify import identify, verify
from .log import log
from .methods import methods
from .process import process
from .serve import serve
from .simulate import simulate
from .train import train
from .watch import watch

app = typer.Typer(
    help="Recognise enrolled people by their walk, from ordinary video.",
    epilog="Exit status: 0, every input gave a walk; 1, some input gave none; 2, nothing could be done.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for matching in (serve, enroll, identify, verify, group, watch, evaluate, features, train):
    app.command()(options.with_network(options.expanded(matching)))
for other in (log, process, export, methods, simulate):
    app.command()(options.expanded(other))
app.add_typer(gallery.app, name="gallery")
app.add_typer(devices.app, name="devices")


def _show_version(wanted: bool) -> None:
    if wanted:
        from .. import __version__

        terminal.say(f"gaitpipe {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    terminal.escape_what_cannot_be_encoded()
    # Ending by an exception lets unfinished files, which hold names and pictures, be deleted.
    earlier = {each: signal.signal(each, lambda number, _: sys.exit(128 + number)) for each in _endings()}
    try:
        # On Windows, typer would otherwise expand $, % and * in every argument, passwords included.
        app(arguments, prog_name="gaitpipe", windows_expand_args=False)
    except (GaitpipeError, OSError) as error:
        terminal.note(f"Error: {with_hint(str(error), getattr(error, 'code', None))}")
        sys.exit(2)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _endings() -> list[signal.Signals]:
    """The signals that ask a program to end. Windows lacks SIGHUP, and `nohup` asks that it be ignored."""
    named = (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))
    return [each for each in named if signal.getsignal(each) != signal.SIG_IGN]
