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
    """Return an open gallery, or open its file, or enrol in memory a folder with a folder for each person.

    Args:
        stack: Closes whatever is opened here.
        expected: A name that must be enrolled. It is looked for before any clip is read.
    """
    if isinstance(given, Gallery):
        return given
    path = Path(given)
    if os.path.isdir(path):  # noqa: PTH112
        clips = label_clips(runner.clips(path))
        _check_people(path, {each.name for each in clips if each.name}, expected)
        gallery = stack.enter_context(Gallery.in_memory())
        for done in enroll_clips(clips, gallery, runner):
            if done.reason:
                yield Notice(
                    done.reason.code, f"{done.source} is left out of the gallery: {done.reason}"
                )
            yield from enrolment_notices(done)
    else:
        gallery = stack.enter_context(Gallery.open(path))
        if leap := gallery.clock_notice:
            yield leap
    _check_people(path, gallery.people(), expected)
    return gallery


def check(gallery: Gallery | AnyPath, runner: Runner) -> Iterator[PersonReport | Notice]:
    """Yield a report on each person of a gallery, or of a folder of people."""
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack)
        yield from mixed_masks_notice(entry.refined for entry in opened.entries())
        if raised := raised_threshold(opened):
            yield Notice(raised.code, raised)
        yield from check_gallery(opened)


def enrolment_notices(done: Enrolment) -> Iterator[Notice]:
    yield from damage_notice(done.source, done.damage)
    for each in () if done.reason else done.left_out:
        where = f"walk {each.walk} of {done.source}, at {each.start:.1f}-{each.end:.1f} s,"
        yield Notice(each.code, f"{where} is left out: {each.reason}")


def damage_notice(source: str, damage: str | None) -> list[Notice]:
    return [Notice("damaged", f"{source}: {damage}")] if damage else []


def _check_people(path: Path, people: Collection[str], expected: str | None) -> None:
    if not people:
        raise GaitpipeError(
            f"{path} has no walks of anybody. Enrol some, or choose another gallery."
        )
    if expected is not None and name_key(expected) not in map(name_key, people):
        (closest,) = difflib.get_close_matches(expected, people, n=1, cutoff=0)
        raise GaitpipeError(
            f"{path} has no walks of {expected!r}. The closest name is {closest!r}."
        )
