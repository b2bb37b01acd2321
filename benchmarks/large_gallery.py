"""How often strangers are named as a gallery of synthetic people grows: python -m benchmarks.large_gallery

Everyone goes there and back on each of some days, in a new outfit each day, and is probed on the last.
Small galleries are drawn several times, so that each size meets about as many strangers' walks.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from training.embedding_data import film
from training.people.population import simulated_person
from training.people.sites import Site, Viewpoint

from .trials import Take, Trial, print_table

SIZES = (1, 3, 10, 30, 100, 300, 1000)
GALLERIES = 20
"""Of each size, at most."""
VIEWS = {"one view": ("side",), "many views": ("side", "oblique", "frontal", "oblique")}


def walks_of(name: str, count: int, cameras: Sequence[Viewpoint], rng: Generator) -> list[Take]:
    """A new person's walks, each past one of the cameras. An odd last walk joins the last day."""
    someone = simulated_person(rng)
    days = max(count // 2, 1)
    walks = []
    for day in range(days):
        # The second outfit of a synthetic person is often an overcoat.
        outfit = simulated_person(rng).outfits[day % 3 == 2]
        passes = count - len(walks) if day == days - 1 else 2
        site = Site(
            tuple(cameras[each] for each in rng.integers(len(cameras), size=passes)), (None, None)
        )
        walks += [each.walk for each in film(replace(someone, outfits=(outfit, outfit)), site, rng)]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--strangers", type=int, default=2000)
    parser.add_argument("--walks", type=int, default=2, help="that each person is enrolled with")
    parser.add_argument("--views", choices=VIEWS, default="one view")
    options = parser.parse_args()
    trials = large_trials(
        options.sizes, options.strangers, seed=12345, walks=options.walks, views=options.views
    )
    print_table([(trial, trial.count()) for trial in trials])


if __name__ == "__main__":
    main()
