"""Get hold of the gallery that a use case is given, whichever form it takes, and check one."""

import difflib
import os
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

from ..batch import AnyPath, Runner
from ..enrolment.clips import Enrolment, enroll_clips
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..gallery import Gallery, mixed_masks_notice, name_key
from ..identification.gallery_check import PersonReport, check_gallery, raised_threshold
from ..progress import Notice


def open_gallery(
    given: Gallery | AnyPath, runner: Runner, stack: ExitStack, *, expected: str | None = None
) -> Generator[Notice, None, Gallery]:
    """Return the gallery that is given, and yield any warnings on the way.

    Args:
        given: An open gallery, its file, or a folder with a folder of clips for each person.
            That is enrolled in memory.
        stack: Closes whatever is opened here.
        expected: A name that must be enrolled. It is looked for before any clip is read.
    """
    if isinstance(given, Gallery):
        return given
    path = Path(given)
    if os.path.isdir(path):  # noqa: PTH112
        gallery = stack.enter_context(Gallery.in_memory())
        yield from _enrol_folder(path, gallery, runner, expected)
    else:
        gallery = stack.enter_context(Gallery.open(path))
        leap = gallery.clock_notice
        if leap:
            yield leap
    _check_people(path, gallery.people(), expected)
    return gallery


def check(gallery: Gallery | AnyPath, runner: Runner) -> Iterator[PersonReport | Notice]:
    """Yield a report on each person of a gallery, or of a folder of people."""
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack)
        yield from mixed_masks_notice(entry.refined for entry in opened.entries())
        raised = raised_threshold(opened)
        if raised:
            yield Notice(raised.code, raised)
        yield from check_gallery(opened)


def enrolment_notices(enrolment: Enrolment) -> Iterator[Notice]:
    """Warn of a clip's damage, and of its walks that were left out while others were enrolled."""
    yield from damage_notice(enrolment.source, enrolment.damage)
    if enrolment.reason:
        return  # The whole clip was refused, which the caller reports.
    for left in enrolment.left_out:
        where = f"walk {left.walk} of {enrolment.source}, at {left.start:.1f}-{left.end:.1f} s,"
        yield Notice(left.code, f"{where} is left out: {left.reason}")


def damage_notice(source: str, damage: str | None) -> list[Notice]:
    return [Notice("damaged", f"{source}: {damage}")] if damage else []


def _enrol_folder(
    folder: Path, gallery: Gallery, runner: Runner, expected: str | None
) -> Iterator[Notice]:
    clips = label_clips(runner.clips(folder))
    _check_people(folder, {clip.name for clip in clips if clip.name}, expected)
    for enrolment in enroll_clips(clips, gallery, runner):
        if enrolment.reason:
            message = f"{enrolment.source} is left out of the gallery: {enrolment.reason}"
            yield Notice(enrolment.reason.code, message)
        yield from enrolment_notices(enrolment)


def _check_people(path: Path, people: Collection[str], expected: str | None) -> None:
    """Raise if there are no people, or if the expected one is not among them."""
    if not people:
        raise GaitpipeError(
            f"{path} has no walks of anybody. Enrol some, or choose another gallery."
        )
    if expected is not None and name_key(expected) not in map(name_key, people):
        (closest,) = difflib.get_close_matches(expected, people, n=1, cutoff=0)
        raise GaitpipeError(
            f"{path} has no walks of {expected!r}. The closest name is {closest!r}."
        )
