"""The `gaitpipe` command: parse, call the library, print.

Commands import the library only once they run, so that `--help` loads nothing numeric.
"""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..errors import GaitpipeError
from . import devices, gallery, terminal
from .evaluate import evaluate, features
from .hints import with_hint
from .log import log
from .option_groups import expanded, with_network
from .recognition import enroll, identify, verify
from .research import methods, simulate, train
from .serve import serve
from .walks import export, group, process
from .watch import watch

app = typer.Typer(
    help="Recognise enrolled people by their walk, from ordinary video.",
    epilog="Exit status: 0, every input gave a walk; 1, some input gave none; "
    "2, nothing could be done.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
# Only the commands that match walks have --network.
for matching in (serve, enroll, identify, verify, group, watch, evaluate, features, train):
    app.command()(with_network(expanded(matching)))
for other in (log, process, export, methods, simulate):
    app.command()(expanded(other))
app.add_typer(gallery.app, name="gallery")
app.add_typer(devices.app, name="devices")


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from .. import __version__

        terminal.say(f"gaitpipe {__version__}")
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    terminal.escape_what_cannot_be_encoded()
    try:
        with terminal.on_signals(_exit_on_signal, "SIGTERM", "SIGHUP"):
            # On Windows, typer would otherwise expand $, % and * in arguments, even in passwords.
            app(arguments, prog_name="gaitpipe", windows_expand_args=False)
    except (GaitpipeError, OSError) as error:
        code = getattr(error, "code", None)
        terminal.note(f"Error: {with_hint(str(error), code)}")
        sys.exit(2)


def _exit_on_signal(number: int) -> None:
    """Exit by an exception, so that unfinished files, which hold names and pictures, are deleted.

    The status is the one that a shell gives a program which that signal has ended.
    """
    sys.exit(128 + number)
