"""Teach a gallery about a fixed camera, from footage of anybody."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from ..batch import AnyPath, Inputs, Runner
from ..gallery import Gallery
from ..identification.cameras import learn_camera
from ..progress import Notice
from ..stages.reason import Reason, code_of
from .galleries import damage_notice


@dataclass(frozen=True)
class Learnt:
    source: str
    walks: int
    """How many the clip gave."""
    reason: Reason | None
    """Why it gave none."""

    @property
    def code(self) -> str | None:
        return code_of(self.reason)


def learn(
    camera: str, inputs: Inputs, gallery: Gallery | AnyPath, runner: Runner
) -> Iterator[Learnt | Notice]:
    """Add each clip's walks to the camera's averages. The walks themselves are not kept."""
    with ExitStack() as stack:
        opened = gallery if isinstance(gallery, Gallery) else stack.enter_context(Gallery.open(gallery))
        for outcome in stack.enter_context(closing(runner.read(runner.clips(inputs), "Learning"))):
            yield from damage_notice(outcome.source, outcome.damage)
            if outcome.walks:
                learn_camera(opened, camera, outcome.walks)
            yield Learnt(outcome.source, len(outcome.walks), outcome.reason)
