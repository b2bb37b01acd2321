"""Trials on synthetic people, in galleries that are larger or better taught than any real one.

Everyone goes there and back on some days, in a new outfit each day, and is probed on the last.
Small galleries are drawn several times, so that each size meets about as many strangers' walks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..embedding_data import film
from ..people.population import simulated_person
from ..people.sites import Site, Viewpoint
from .cases import Take, Trial

GALLERIES = 20
"""The most galleries that are drawn of each size."""
VIEWS = {"one view": ("side",), "many views": ("side", "oblique", "frontal", "oblique")}


def walks_of(name: str, count: int, cameras: Sequence[Viewpoint], rng: Generator) -> list[Take]:
    """A new person's walks, each past one of the cameras. An odd last walk joins the last day."""
    someone = simulated_person(rng)
    days = max(count // 2, 1)
    walks = []
    for day in range(days):
        # The second outfit of a synthetic person is often an overcoat, for every third day.
        outfit = simulated_person(rng).outfits[1 if day % 3 == 2 else 0]
        walks_today = count - len(walks) if day == days - 1 else 2
        chosen = rng.integers(len(cameras), size=walks_today)
        site = Site(viewpoints=tuple(cameras[each] for each in chosen), uniforms=(None, None))
        dressed = replace(someone, outfits=(outfit, outfit))
        walks += [filmed.walk for filmed in film(dressed, site, rng)]
    return [Take(name, str(number), walk) for number, walk in enumerate(walks)]


def large_trials(
    sizes: Sequence[int], count: int, *, seed: int, walks: int = 2, views: str = "one view"
) -> Iterator[Trial]:
    """Each size meets `count` strangers. The `seed` chooses the people and their cameras."""
    rng = np.random.default_rng(seed)
    cameras = [Viewpoint.random(rng, view=view, stretch=0) for view in VIEWS[views]]
    people = [walks_of(f"walker-{number}", walks + 1, cameras, rng) for number in range(max(sizes))]
    strangers = [walks_of(f"stranger-{number}", 1, cameras, rng)[0] for number in range(count)]
    for size in sizes:
        galleries = min(len(people) // size, GALLERIES)
        for number in range(galleries):
            chosen = people[number * size : (number + 1) * size]
            enrolled = [take for takes in chosen for take in takes[:-1]]
            probes = [takes[-1] for takes in chosen] + strangers[number::galleries]
            yield Trial("synthetic", f"{walks} walks each, {views}", str(size), enrolled, probes)
