"""How often strangers are named as a gallery of synthetic people grows: python -m benchmarks.large_gallery

Everyone passes one camera from the side, and is enrolled with two walks. None of them was used to fit the
calibration. Small galleries are drawn several times, so that each size meets about as many strangers' walks.
"""

import argparse
from collections import Counter

import numpy as np

from training.calibration_data import Site, somebody

from .accuracy import Take, Trial, cell

SIZES = (1, 3, 10, 30, 50, 51, 100, 300, 1000)
GALLERIES = 20
"""Of each size, at most."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", type=int, default=2000)
    count = parser.parse_args().strangers
    rng, site = np.random.default_rng(12345), Site()

    def walks(name: str, number: int) -> list[Take]:
        person, outfit = somebody(rng)
        return [Take(name, site.film(rng, person, outfit)) for _ in range(number)]

    people = [walks(f"walker-{number}", 3) for number in range(max(SIZES))]
    strangers = [walks(f"stranger-{number}", 1) for number in range(count)]
    print("people | named, strangers named")
    for size in SIZES:
        galleries, counts = min(len(people) // size, GALLERIES), Counter()
        for number in range(galleries):
            chosen = people[number * size : (number + 1) * size]
            probes = [takes[2:] for takes in chosen] + strangers[number::galleries]
            trial = Trial([take for takes in chosen for take in takes[:2]])
            counts += trial.count({(takes[0].person, "probe"): takes for takes in probes})
        print(size, cell(counts, "named", "accepted"), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
