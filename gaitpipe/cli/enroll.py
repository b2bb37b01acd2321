"""`gaitpipe enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from . import options, terminal


def enroll(
    inputs: options.Inputs,
    gallery: options.GalleryFile,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The walker in all of the clips.")
    ] = None,
    name_from: options.NameFrom = None,
    fps: options.Fps = options.DEFAULT_FPS,
    background: options.Background = None,
    no_refine: options.NoRefine = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Add people's walks to a gallery, creating it if need be.

    Without --name or --name-from, each first-level folder of an input is a person. Enrol only people
    who have agreed to it.
    """
    from ..enrolment.bulk import enroll_clips
    from ..enrolment.labels import label_clips
    from ..inputs import find_clips

    pipeline = options.make_pipeline(fps=fps, background=background, no_refine=no_refine)
    found = find_clips(inputs, exclude=filter(None, [background]))
    clips = label_clips(found, name=name, name_from=name_from)
    work = enroll_clips(clips, gallery, pipeline, jobs=jobs, scheduler=scheduler)

    new_walks: list[int] = []
    refused = 0
    with terminal.Listing("Clip", "Name", "Added", "Already there", "Refused", as_json=as_json) as listing:
        for done in terminal.progress(work, "Enrolling", len(clips)):
            terminal.warn_of_damage(done.source, done.damage)
            record = asdict(done) | {"name": done.name or None}
            listing.add(record, done.source, done.name, done.added, done.already_there or None, done.reason)
            new_walks += done.walk_ids
            refused += done.reason is not None
    if new_walks:
        _warn_of_look_alikes(gallery, new_walks)
    refusals = f" Refused {terminal.count(refused, 'clip')}." if refused else ""
    terminal.note(f"Added {terminal.count(len(new_walks), 'walk')} to {gallery}.{refusals}")
    raise typer.Exit(1 if refused else 0)


def _warn_of_look_alikes(path: Path, walk_ids: list[int]) -> None:
    from ..gallery import Gallery
    from ..identification.review import look_alikes

    with Gallery.open(path) as gallery:
        for alike in look_alikes(gallery, walk_ids):
            walk = alike.walk
            terminal.warn(
                f"{walk.source}, enrolled as {walk.name}, looks like {alike.resembles}. "
                f"If the name is wrong, undo it with `gaitpipe gallery remove --walk {walk.id}`."
            )
