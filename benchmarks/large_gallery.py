"""How often strangers are named as a gallery of synthetic people grows: python -m benchmarks.large_gallery

Everyone passes one camera from the side, and is enrolled with two walks.
Small galleries are drawn several times, so that each size meets about as many strangers' walks.
"""

import argparse
from dataclasses import replace

import numpy as np

from training.embedding_data import film
from training.people.population import simulated_person
from training.people.sites import Site, Viewpoint

from .trials import Take, Trial, print_table

SIZES = (1, 3, 10, 30, 100, 300, 1000)
GALLERIES = 20
"""Of each size, at most."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", type=int, default=2000)
    count = parser.parse_args().strangers
    rng = np.random.default_rng(12345)
    camera = Viewpoint.random(rng, view="side", stretch=0)

    def walks(name: str, number: int) -> list[Take]:
        someone, site = simulated_person(rng), Site((camera,) * number, (None, None))
        one_outfit = replace(someone, outfits=someone.outfits[:1] * 2)
        return [Take(name, str(n), each.walk) for n, each in enumerate(film(one_outfit, site, rng))]

    people = [walks(f"walker-{number}", 3) for number in range(max(SIZES))]
    strangers = [walks(f"stranger-{number}", 1)[0] for number in range(count)]
    trials = []
    for size in SIZES:
        galleries = min(len(people) // size, GALLERIES)
        for number in range(galleries):
            chosen = people[number * size : (number + 1) * size]
            enrolled = [take for takes in chosen for take in takes[:2]]
            probes = [takes[2] for takes in chosen] + strangers[number::galleries]
            trials.append(Trial("synthetic", "synthetic people", str(size), enrolled, probes))
    print_table([(trial, trial.count()) for trial in trials])


if __name__ == "__main__":
    main()
