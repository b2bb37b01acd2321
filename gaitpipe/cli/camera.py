"""`gaitpipe camera` and its subcommands."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import GaitpipeError
from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner

app = typer.Typer(help="Learn what a fixed camera adds to every walk.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The camera's name, as given to --camera.")]


@app.command()
@options.expanded
def learn(
    name: Name,
    inputs: options.Inputs,
    gallery: options.GalleryFile,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Learn from the camera's ordinary footage, of anybody. Only averages are kept."""
    from ..usecases.camera import learn

    failed = False
    with terminal.Listing("Clip", "Walks", "Reason", style=style) as listing:
        for done in terminal.results(learn(name, inputs, gallery, runner)):
            listing.add(
                asdict(done) | {"code": done.code}, done.source, done.walks, with_hint(done.reason, done.code)
            )
            failed |= not done.walks
    raise typer.Exit(1 if failed else 0)


@app.command("list")
@options.expanded
def list_(gallery: options.GalleryFile, *, style: terminal.Style) -> None:
    """List the cameras that the gallery has learnt from."""
    from ..gallery import Gallery

    with Gallery.open(gallery) as opened, terminal.Listing("Camera", style=style) as listing:
        for name in opened.cameras():
            listing.add({"camera": name}, name)


@app.command()
def forget(name: Name, gallery: options.GalleryFile) -> None:
    """Erase what was learnt from a camera."""
    from ..gallery import Gallery, normalise_camera

    name = normalise_camera(name)
    with Gallery.open(gallery) as opened:
        if not opened.forget_camera(name):
            raise GaitpipeError(
                f"{gallery} has no camera called {name!r}. `gaitpipe camera list` shows them."
            )
    terminal.note(f"Forgot the camera {name}.")
