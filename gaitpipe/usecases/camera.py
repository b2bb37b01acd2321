"""Teach a gallery about a fixed camera, from footage of anybody."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from ..batch import AnyPath, Inputs, Runner
from ..gallery import Gallery, normalise_camera
from ..identification.cameras import FEWEST_PEOPLE, FEWEST_WALKS, CameraLearner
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
    """Add the clips' walks to the camera's averages. The walks themselves are not kept."""
    learner = CameraLearner(camera)
    camera = normalise_camera(camera)
    with ExitStack() as stack:
        opened = gallery if isinstance(gallery, Gallery) else stack.enter_context(Gallery.open(gallery))
        for outcome in stack.enter_context(closing(runner.read(runner.clips(inputs), "Learning"))):
            yield from damage_notice(outcome.source, outcome.damage)
            learner.add(outcome.walks)
            yield Learnt(outcome.source, len(outcome.walks), outcome.reason)
        if not learner.save(opened):
            yield Notice(
                "too_few_people",
                f"nothing was learnt of {camera}, since an average of few people could identify them. "
                f"Give at least {FEWEST_WALKS} walks of {FEWEST_PEOPLE} different people together.",
            )
