"""Say how well a gallery's people can be told apart."""

from collections.abc import Iterator
from contextlib import ExitStack

from ..batch import AnyPath, Runner
from ..gallery import Gallery
from ..identification.review import PersonReport, check_gallery
from ..progress import Notice
from .galleries import mixed_masks_notice, open_gallery


def check(gallery: Gallery | AnyPath, runner: Runner) -> Iterator[PersonReport | Notice]:
    """Yield a report on each person of a gallery, or of a folder of people."""
    with ExitStack() as stack:
        opened = yield from open_gallery(gallery, runner, stack)
        yield from mixed_masks_notice(entry.refined for entry in opened.entries())
        yield from check_gallery(opened)
