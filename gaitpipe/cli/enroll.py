"""`gaitpipe enroll`."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from . import options, terminal
from .hints import with_hint

if TYPE_CHECKING:
    from ..batch import Runner


def enroll(
    inputs: options.Inputs,
    gallery: options.GalleryFile,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The walker in all of the clips.")
    ] = None,
    name_from: options.NameFrom = None,
    walk: Annotated[
        int | None, Option(metavar="N", min=1, help="Enrol only this walk of the one clip, even if doubted.")
    ] = None,
    camera: options.Camera = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Add people's walks to a gallery, creating it if need be.

    Without --name or --name-from, each first-level folder of an input is a person. Enrol only people
    who have agreed to it.
    """
    from ..usecases.enroll import enroll

    work = enroll(inputs, gallery, runner, name=name, name_from=name_from, walk=walk, camera=camera)
    added = refused = left_out = 0
    with terminal.Listing("Clip", "Name", "Added", "Already there", "Refused", style=style) as listing:
        for done in terminal.results(work):
            reason = with_hint(done.reason, done.code)
            listing.add(done.record(), done.source, done.name, done.added, done.already_there or None, reason)
            added += done.added
            refused += done.reason is not None
            left_out += len(done.left_out)
    summary = f"Added {terminal.count(added, 'walk')} to {gallery}."
    if refused:
        summary += f" Refused {terminal.count(refused, 'clip')}."
    if left_out:
        summary += f" Left out {terminal.count(left_out, 'walk')}; --walk N enrols one regardless."
    terminal.note(summary)
    raise Exit(1 if refused else 0)
