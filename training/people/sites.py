"""What the people at one site share: its cameras, their masks' faults, and often a way of dressing.

A stranger always shares these with the enrolled people, so the network must learn that they prove
nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Camera, Outfit

from .faults import MaskFaults
from .population import in_an_overcoat

_VIEWS = {"side": 0.46, "oblique": 0.41, "frontal": 0.13}
_MOUNTS = {"level": 0.66, "raised": 0.19, "ceiling": 0.15}
_UNIFORM_SHARE = 0.25
"""The share of days on which everyone at a site wears the same."""


@dataclass(frozen=True)
class Viewpoint:
    """A camera, the path that people take past it either way, and the faults of its masks."""

    view: str
    facing: float
    """Degrees from the side view."""
    camera: Camera
    sweep: float
    """The path's length, as a share of the camera's distance."""
    fisheye: float
    """From 0, for a lens that keeps lines straight, to 1."""
    stretch: float
    """Pixels are not always square."""
    pace: float
    """People walk more slowly in a room than in a street."""
    faults: MaskFaults

    @classmethod
    def random(cls, rng: Generator, *, view: str, stretch: float) -> Self:
        mount = _one_of(_MOUNTS, rng)
        if mount == "ceiling":
            distance, height, sweep = rng.uniform((2.2, 2.0, 0.4), (5, 3.0, 1.0))
        else:
            distance = np.exp(rng.uniform(np.log(3), np.log(16)))
            sweep = rng.uniform(0.2, 0.6)
            height = rng.uniform(0.8, 2.0)
            rise = distance * rng.uniform(0, 0.45)
            if mount == "raised":
                height += rise
        facings = {
            "side": rng.normal(0, 4),
            "oblique": rng.uniform(20, 70),
            "frontal": rng.normal(90, 5),
        }
        camera = Camera(distance=distance, height=height, roll=rng.normal(0, 1.3))
        fisheye = rng.random()
        return cls(
            view=view,
            facing=facings[view],
            camera=camera,
            sweep=sweep,
            fisheye=fisheye if mount == "ceiling" else 0.0,
            stretch=stretch + rng.normal(0, 0.018),
            pace=np.exp(rng.normal(0, 0.05)),
            faults=MaskFaults.random(rng),
        )


@dataclass(frozen=True)
class Site:
    viewpoints: tuple[Viewpoint, ...]
    """One for each walk that a person takes. Some walks are past the same camera."""
    uniforms: tuple[Outfit | None, ...]
    """For each of two days: what everyone wears, or None if each dresses in their own way."""

    @classmethod
    def random(cls, rng: Generator, *, walks: int) -> Self:
        usual_view = _one_of(_VIEWS, rng)
        stretch = rng.normal(0.02, 0.04)
        views = [usual_view if rng.random() < 0.2 else _one_of(_VIEWS, rng) for _ in range(4)]
        cameras = [Viewpoint.random(rng, view=view, stretch=stretch) for view in views]
        outfits = Outfit.random(rng), in_an_overcoat(Outfit.random(rng), rng)
        chosen = rng.choice(len(cameras), walks, p=(0.4, 0.3, 0.2, 0.1))
        uniforms = [outfit if rng.random() < _UNIFORM_SHARE else None for outfit in outfits]
        return cls(tuple(cameras[index] for index in chosen), tuple(uniforms))


def _one_of(shares: dict[str, float], rng: Generator) -> str:
    return str(rng.choice(list(shares), p=list(shares.values())))
