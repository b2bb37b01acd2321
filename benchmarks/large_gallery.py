"""Count the strangers named as a synthetic gallery grows: python -m benchmarks.large_gallery"""

import argparse

from training.trials.large_galleries import VIEWS, large_trials
from training.trials.tables import print_table

SIZES = (1, 3, 10, 30, 100, 300, 1000)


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
