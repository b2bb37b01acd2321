"""Draw a person, with a body of either kind, a way of walking of either kind, and two outfits."""

from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.stages.arrays import Floats

from .markers import RecordedGait, Recordings
from .meshes import Mesh, Tailor
from .motion import BACK, CHEST, FOOT, PITCH, SHANK, THIGH, Motion
from .proportions import Build, Survey

_RECORDED_SHARE = 0.65
"""The share of people whose gait is drawn from motion capture."""
_SURVEYED_FIGURES = 0.5
"""The share of figures whose proportions come from the survey. All meshes' do."""
_OVERCOATS = 0.25
"""The share of second outfits that have an overcoat."""
_POSTURE = {BACK: 3.0, CHEST: 0.5, THIGH: 2.5, SHANK: 2.5, FOOT: 1.5}
"""Degrees of pitch, set by eye. Real walkers are more upright, and their legs reach further."""
_BODY_FIELDS = [field.name for field in fields(Person)].index("lean")
"""The fields of `Person` before this one describe the body, and the rest its gait."""


@dataclass(frozen=True)
class Someone:
    person: Person
    outfits: tuple[Outfit, Outfit]
    build: Build | None = None
    gait: RecordedGait | None = None
    """None for the simulator's own curves."""
    meshes: list[Mesh] | None = None
    """One for each outfit, or None for the simulator's own figure."""
    shape: Floats | None = None

    def on_a_walk(self, rng: Generator, *, pace: float, variation: float) -> tuple[Person, Motion]:
        person = self.person.on_another_walk(rng, variation=variation).at_pace(pace)
        motion = Motion.simulated(person)
        if self.gait:
            motion = self.gait(motion, rng, pace, variation)
        motion.series[:, list(_POSTURE), PITCH, 0] += list(_POSTURE.values())
        return person, motion

    def traits(self) -> Floats:
        """Numbers for the gait and the body. Their count and meaning depend on the kind of body."""
        _, motion = self.on_a_walk(np.random.default_rng(0), pace=1, variation=0)
        body = astuple(self.person)[1:_BODY_FIELDS]
        if self.build and self.shape is not None:
            body = (self.build.female, *self.build.measures, *self.shape)
        return np.concatenate([motion.traits(), body])


class Population:
    """The public data that people are drawn from."""

    def __init__(self, folder: Path) -> None:
        self.survey = Survey(folder / "ansur2")
        self.recordings = Recordings(folder / "walking-markers")
        self.tailor = Tailor(folder / "makehuman")

    def someone(
        self, rng: Generator, *, mesh: bool, uniforms: tuple[Outfit | None, ...]
    ) -> Someone:
        """Each of the two `uniforms` that isn't None replaces an outfit of their own."""
        plain = simulated_person(rng)
        first, second = (shared or own for shared, own in zip(uniforms, plain.outfits, strict=True))
        plain = replace(plain, outfits=(first, second))
        gait = self.recordings.someone(rng) if rng.random() < _RECORDED_SHARE else None
        if not mesh and rng.random() > _SURVEYED_FIGURES:
            return replace(plain, gait=gait)
        build = self.survey.someone(rng)
        someone = Someone(build.given_to(plain.person), plain.outfits, build, gait)
        if not mesh:
            return someone
        meshes, shape = self.tailor.someone(build, plain.outfits, rng)
        return replace(someone, meshes=meshes, shape=shape)


def simulated_person(rng: Generator) -> Someone:
    """Someone drawn without public data. Half the time, their outfits differ only in the top."""
    person = Person.random(rng)
    first = Outfit.random(rng)
    second = Outfit.random(rng)
    if rng.random() < 0.5:
        kept = ("trouser_slack", "trouser_cuff", "shoe_bulk", "hat")
        second = replace(second, **{name: getattr(first, name) for name in kept})
    if rng.random() < _OVERCOATS:
        second = in_an_overcoat(second, rng)
    return Someone(person, (first, second))


def in_an_overcoat(outfit: Outfit, rng: Generator) -> Outfit:
    """The hardest change of dress: a coat that hides the body's shape."""
    slack, hem, flare, collar = rng.uniform((0.016, 0.04, 0.015, 0), (0.042, 0.36, 0.06, 0.024))
    return replace(outfit, top_slack=slack, drape=1, hem=hem, flare=flare, collar=collar)
