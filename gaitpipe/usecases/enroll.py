"""Add people's walks to a gallery."""

import re
from collections.abc import Collection, Iterator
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
"""What `group` calls its folders, until somebody renames them."""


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
        clips = [unless_unnamed(label) for label in clips]
    target = gallery if isinstance(gallery, Gallery) else Path(gallery)

    new_ids: list[int] = []
    for enrolment in enroll_clips(clips, target, runner, walk=walk, camera=camera):
        yield from enrolment_notices(enrolment)
        yield from _unlike_notices(enrolment)
        yield enrolment
        new_ids += enrolment.walk_ids

    if not new_ids:
        return
    if isinstance(target, Gallery):
        yield from _gallery_notices(target, new_ids)
    else:
        with Gallery.open(target) as opened:
            yield from _gallery_notices(opened, new_ids)


def unless_unnamed(label: Labelled) -> Labelled:
    """Return the label, unless its name is only that of a folder from `group`, such as group-01.

    Such a clip gets no name, so that nobody is enrolled before the user has said who they are.
    """
    if not _UNNAMED_GROUP.fullmatch(label.name or ""):
        return label
    reason = (
        f"{label.name} has not been named yet. "
        "Rename the folder after its person if they have agreed to be enrolled, or else delete it"
    )
    return Labelled(label.clip, None, Reason("unnamed_group", reason))


def _unlike_notices(enrolment: Enrolment) -> Iterator[Notice]:
    for walk_id in enrolment.unlike:
        yield Notice(
            "unlike",
            f"{enrolment.source} is enrolled as {enrolment.name}, but is unlike all that they had. "
            "That is usual in new clothes or from a new angle. "
            f"If it is somebody else, remove walk {walk_id}, or they will get this name.",
        )


def _gallery_notices(gallery: Gallery, new_ids: Collection[int]) -> Iterator[Notice]:
    """Yield the warnings that can be given only once all the new walks are in."""
    clock_notice = gallery.clock_notice
    if clock_notice:
        yield clock_notice
    yield from mixed_masks_notice(entry.refined for entry in gallery.entries())
    for trial in look_alikes(gallery, new_ids):
        entry = trial.walk
        yield Notice(
            "look_alike",
            f"{entry.source}, enrolled as {entry.name}, looks like {trial.resembles}. "
            f"If the name is wrong, move or remove walk {entry.id}.",
        )
