"""Add people's walks to a gallery."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from ..batch import AnyPath, Inputs, Runner
from ..enrolment.clips import Enrolment, enroll_clips
from ..enrolment.labels import Labelled, label_clips
from ..gallery import Gallery, mixed_masks_notice, normalise_camera
from ..identification.gallery_check import look_alikes
from ..progress import Notice
from ..stages.reason import Reason
from .galleries import enrolment_notices

_UNNAMED_GROUP = re.compile(r"group-[0-9]{2,}")
"""How the folders of a sorted recording are called until somebody names them."""


def enroll(
    inputs: Inputs,
    gallery: Gallery | AnyPath,
    runner: Runner,
    *,
    name: str | None = None,
    name_from: str | None = None,
    walk: int | None = None,
    camera: str | None = None,
) -> Iterator[Enrolment | Notice]:
    """Yield each clip's enrolment, and warn of new walks that may be under the wrong name.

    The options are those of `gaitpipe.enroll`.
    """
    camera = "" if camera is None else normalise_camera(camera)
    clips = label_clips(runner.clips(inputs), name=name, name_from=name_from)
    if name is None:
        clips = list(map(unless_unnamed, clips))
    target = gallery if isinstance(gallery, Gallery) else Path(gallery)
    new_walks: list[int] = []
    for done in enroll_clips(clips, target, runner, walk=walk, camera=camera):
        yield from enrolment_notices(done)
        yield from _unlike_notices(done)
        yield done
        new_walks += done.walk_ids
    if not new_walks:
        return
    with nullcontext(target) if isinstance(target, Gallery) else Gallery.open(target) as opened:
        if leap := opened.clock_notice:
            yield leap
        yield from mixed_masks_notice(entry.refined for entry in opened.entries())
        for alike in look_alikes(opened, new_walks):
            entry = alike.walk
            yield Notice(
                "look_alike",
                f"{entry.source}, enrolled as {entry.name}, looks like {alike.resembles}. "
                f"If the name is wrong, move or remove walk {entry.id}.",
            )


def _unlike_notices(done: Enrolment) -> Iterator[Notice]:
    for walk_id in done.unlike:
        yield Notice(
            "unlike",
            f"{done.source} is enrolled as {done.name}, but is unlike all that they had. That is "
            f"usual in new clothes or from a new angle. If it is somebody else, remove walk "
            f"{walk_id}, or they will get this name.",
        )


def unless_unnamed(label: Labelled) -> Labelled:
    """A folder that sorting made is nobody's until it has been renamed."""
    if not _UNNAMED_GROUP.fullmatch(label.name or ""):
        return label
    reason = (
        f"{label.name} has not been named yet. "
        "Rename the folder after its person if they have agreed to be enrolled, or else delete it"
    )
    return Labelled(label.clip, None, Reason("unnamed_group", reason))
