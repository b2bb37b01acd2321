"""How often strangers are named as a gallery of synthetic people grows: python -m benchmarks.large_gallery

Everyone passes one camera from the side, and is enrolled with two walks.
Small galleries are drawn several times, so that each size meets about as many strangers' walks.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from training.embedding_data import film
from training.people.population import simulated_person
from training.people.sites import Site, Viewpoint

from .trials import Take, Trial, print_table

SIZES = (1, 3, 10, 30, 100, 300, 1000)
GALLERIES = 20
"""Of each size, at most."""


def large_trials(sizes: Sequence[int], count: int, *, seed: int) -> Iterator[Trial]:
    """Each size meets `count` strangers. The `seed` chooses the people and their camera."""
    rng = np.random.default_rng(seed)
    camera = Viewpoint.random(rng, view="side", stretch=0)

    def walks(name: str, number: int) -> list[Take]:
        someone, site = simulated_person(rng), Site((camera,) * number, (None, None))
        one_outfit = replace(someone, outfits=someone.outfits[:1] * 2)
        return [Take(name, str(n), each.walk) for n, each in enumerate(film(one_outfit, site, rng))]

    people = [walks(f"walker-{number}", 3) for number in range(max(sizes))]
    strangers = [walks(f"stranger-{number}", 1)[0] for number in range(count)]
    for size in sizes:
        galleries = min(len(people) // size, GALLERIES)
        for number in range(galleries):
            chosen = people[number * size : (number + 1) * size]
            enrolled = [take for takes in chosen for take in takes[:2]]
            probes = [takes[2] for takes in chosen] + strangers[number::galleries]
            yield Trial("synthetic", "synthetic people", str(size), enrolled, probes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--strangers", type=int, default=2000)
    arguments = parser.parse_args()
    trials = large_trials(arguments.sizes, arguments.strangers, seed=12345)
    print_table([(trial, trial.count()) for trial in trials])


if __name__ == "__main__":
    main()
