"""Choose the shipped network's calibration: python -m training.calibration FOLDER [--hold-out]

benchmarks/trials.py says what FOLDER holds. The settings name as many enrolled people as they can,
while few strangers are named in any kind of trial. Nothing else of these walks is kept.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from benchmarks.large_gallery import large_trials
from benchmarks.odd_conditions import COLUMNS, odd_trials
from benchmarks.trials import SETS, Trial, ordinary_trials, print_table, read
from gaitpipe.identification.description import describe
from gaitpipe.identification.matcher import DEFAULT_FALSE_MATCH_RATE
from gaitpipe.models import calibration, fusion
from gaitpipe.models.calibration import Calibration, threshold
from gaitpipe.models.recognizer import Array

START = {
    "offset": 0.28, "probe_level": 1.2, "enrolled_level": 0.3, "view_drop": 0.1, "distrust": 0.4,
    "relevance": 14, "probe_prior": 3, "enrolled_prior": 6, "z_norm": 0.7, "fading": 2,
    "spread": 0.23, "widening": 0.7, "ceiling": 0.6, "narrowing": 1.2, "trust_power": 0.3, "temperature": 0.4,
}  # fmt: skip
PULL = 0.004
"""Toward `START`, for each squared logarithm of a ratio. It settles what the trials leave open."""
FIRST_WORTH = 0.5
"""Of ranking the right person first, which is what the review suggests, beside 1 for naming them."""
STRANGER_PRICE = 1.5
"""One point more of wrong names, over all the trials, must gain so many points of right ones."""
ORDINARY_LIMIT, STRICT_LIMIT, LIMIT_PRICE = 0.02, 0.015, 35
"""Beyond this share of strangers named in any one kind of trial, the price is far higher. The ordinary kinds
are drawn few times, so one pair of look-alikes is enough for 2%. The others have many trials."""
COLUMN_WEIGHTS = dict.fromkeys(("one", "three", "five"), 0.3) | dict.fromkeys(COLUMNS, 0.1)
"""Of the share named in tiny galleries and odd conditions, beside 1 for the others."""
ROUNDS, RATE = 70, 0.06
SHARPNESS = (4, 10)
"""The threshold is a slope, so that there is a gradient to follow. It steepens from round to round."""
_STEP = 0.003


class Prepared:
    """A trial whose walks have been compared once, so that any settings can be tried quickly."""

    def __init__(self, trial: Trial) -> None:
        enrolled, probes = (
            np.array([describe(take.walk).sample for take in takes])
            for takes in (trial.enrolled, trial.probes)
        )
        self._matcher = fusion.FusedMatcher().fit(
            enrolled, np.array([take.person for take in trial.enrolled])
        )
        self._pairs, self._asked = (
            self._matcher.compare(probes),
            np.isin(self._matcher.classes_, [*trial.known]),
        )
        self._own = (
            np.array([take.person for take in trial.probes])[:, None] == self._matcher.classes_[self._asked]
        )
        self._threshold = threshold(DEFAULT_FALSE_MATCH_RATE, chances=len(trial.known))
        self._known = self._own.any(axis=1)
        self.totals = np.array([self._known.sum(), (~self._known).sum()])

    def named(self, settings: Calibration, sharpness: float) -> Array:
        """(4, settings): about how many probes are first, named, misnamed, and strangers' that are named."""
        matcher = self._matcher.calibrate(settings)
        scores = matcher.by_person(matcher.by_walk(self._pairs))[..., self._asked]
        best = scores.max(axis=-1)
        passing = expit(sharpness * (best - self._threshold))
        lead = (scores * self._own).sum(axis=-1) - np.where(self._own, -np.inf, scores).max(axis=-1)
        first = expit(sharpness * lead)
        enrolled = np.array([first, passing * first, passing * (1 - first)]) @ self._known
        return np.vstack([enrolled, passing @ ~self._known])


def choose(trials: Sequence[Trial]) -> dict[str, float]:
    prepared = [Prepared(trial) for trial in trials]
    kinds = list(dict.fromkeys((trial.row, trial.column) for trial in trials))
    members = np.array([[(trial.row, trial.column) == kind for trial in trials] for kind in kinds])
    known, strangers = (members @ np.array([each.totals for each in prepared])).T
    weights = [COLUMN_WEIGHTS.get(column, 1) for _, column in kinds]
    limits = np.array(
        [[STRICT_LIMIT if column in COLUMN_WEIGHTS else ORDINARY_LIMIT] for _, column in kinds]
    )[strangers > 0]
    start = np.array(list(START.values()))

    def gradient(logarithms: Array, sharpness: float) -> Array:
        tried = logarithms + _STEP * np.vstack([np.zeros(len(start)), np.eye(len(start))])
        values = (start * np.exp(tried)).astype(np.float32).T[..., None, None]
        settings = Calibration(**dict(zip(START, values, strict=True)))
        first, named, misnamed, accepted = members @ np.stack(
            [each.named(settings, sharpness) for each in prepared], axis=1
        )
        rates = (accepted / np.maximum(strangers, 1)[:, None])[strangers > 0]
        costs = (
            np.average(
                (STRANGER_PRICE * misnamed - named - FIRST_WORTH * first) / known[:, None],
                axis=0,
                weights=weights,
            )
            + (STRANGER_PRICE * rates + LIMIT_PRICE * np.maximum(rates - limits, 0)).mean(axis=0)
            + PULL * np.sum(tried**2, axis=1)
        )
        slopes: Array = (costs[1:] - costs[0]) / _STEP
        return slopes

    # Adam copes with the cost's many small steps, at which a line search stops.
    logarithms = mean = square = np.zeros(len(start))
    for number, sharpness in enumerate(np.linspace(*SHARPNESS, ROUNDS).tolist()):
        slopes = gradient(logarithms, sharpness)
        mean, square = 0.7 * mean + 0.3 * slopes, 0.9 * square + 0.1 * slopes**2
        logarithms = logarithms - RATE * (1 - number / ROUNDS) * mean / (np.sqrt(square) + 1e-9)
    return {
        name: float(f"{value:.3g}") for name, value in zip(START, start * np.exp(logarithms), strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--hold-out", action="store_true", help="only report each set, with settings chosen on the others"
    )
    arguments = parser.parse_args()
    data = read(arguments.folder)
    ordinary, odd = list(ordinary_trials(data)), list(odd_trials(data))
    # No real set is large, and a cohort's faults show only when it is.
    ordinary += large_trials((30, 100, 300), 400, seed=1)
    if not arguments.hold_out:
        lines = [f"{name} = {value}" for name, value in choose(ordinary + odd).items()]
        calibration.FILE.write_text("\n".join(["# Written by training/calibration.py.", *lines, ""]), "utf-8")
        return
    counted = []
    for name in SETS:
        settings = Calibration(**choose([trial for trial in ordinary + odd if trial.data != name]))
        with patch.object(fusion, "shipped", return_value=settings):
            counted += [(trial, trial.count()) for trial in ordinary + odd if trial.data == name]
    for odd_ones in (False, True):
        print_table([each for each in counted if (each[0].column in COLUMNS) == odd_ones])


if __name__ == "__main__":
    main()
