"""How often strangers are named as a gallery of synthetic people grows: python -m benchmarks.large_gallery

The walks are drawn as for training, with other seeds: from the side, some with a bag. Each person is enrolled
with one walk in the probe's outfit and two in another.
"""

import argparse

import numpy as np

from gaitpipe import Gallery, Identifier
from training.embedding_data import walks_of_someone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", type=int, default=1000)
    count = parser.parse_args().strangers
    rng = np.random.default_rng(12345)
    strangers = [walks_of_someone(rng, view="side")[1][0] for _ in range(count)]
    with Gallery.in_memory() as gallery:
        probes = []
        for size in (10, 100, 1000):
            while len(probes) < size:
                probe, *enrolled = walks_of_someone(rng, view="side")[1]
                for walk in enrolled:
                    gallery.add(str(len(probes)), walk)
                probes.append(probe)
            identifier = Identifier(gallery)
            named = sum(identifier.identify(walk).subject == str(index) for index, walk in enumerate(probes))
            wrong = sum(identifier.identify(walk).decision == "match" for walk in strangers)
            print(f"{size:5} people: {named / size:.0%} named, {wrong} of {count} strangers named")


if __name__ == "__main__":
    main()
