"""Choose the shipped network's calibration: python -m training.calibration FOLDER [--hold-out]

benchmarks/trials.py says what FOLDER holds. The settings name as many enrolled people as they can,
while few strangers are named in any kind of trial. Nothing else of these walks is kept.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.odd_conditions import COLUMNS, odd_trials
from benchmarks.trials import SETS, Trial, ordinary_trials, print_table, read
from gaitpipe.identification.description import describe
from gaitpipe.identification.matcher import DEFAULT_FALSE_MATCH_RATE
from gaitpipe.models import calibration, fusion
from gaitpipe.models.calibration import Calibration, threshold
from gaitpipe.models.recognizer import Array

START = {
    "offset": 0.3, "probe_level": 1, "enrolled_level": 0.2, "view_drop": 0.2, "distrust": 0.8,
    "relevance": 20, "prior_weight": 8, "t_norm": 1.6, "z_norm": 1,
    "spread": 0.3, "widening": 1.8, "ceiling": 0.6, "narrowing": 1, "trust_power": 0.8, "temperature": 0.4,
}  # fmt: skip
PULL = 0.004
"""Toward `START`, for each squared logarithm of a ratio. It settles what the trials leave open."""
STRANGER_PRICE = 2
"""One point more of strangers named, over all the trials, must gain so many points of enrolled people."""
ORDINARY_LIMIT, ODD_LIMIT, LIMIT_PRICE = 0.025, 0.015, 30
"""Beyond this share of strangers named in any one kind of trial, the price is far higher. The ordinary kinds
have few people each, so one pair of look-alikes is enough for 2%."""
COLUMN_WEIGHTS = {"one": 0.3, "three": 0.3} | dict.fromkeys(COLUMNS, 0.1)
"""Of the share named in tiny galleries and odd conditions, beside 1 for the others."""
SHARPNESS = (4, 10)
"""The threshold is a slope in each round, so that there is a gradient to follow."""
_STEP = 0.01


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
        """(2, settings): about how many of the enrolled get their name, and how many strangers get any."""
        matcher = self._matcher.calibrate(settings)
        scores = matcher.by_person(matcher.by_walk(self._pairs))[..., self._asked]
        best = scores.max(axis=-1)
        passing = expit(sharpness * (best - self._threshold))
        lead = (scores * self._own).sum(axis=-1) - np.where(self._own, -np.inf, scores).max(axis=-1)
        return np.array([(passing * expit(sharpness * lead)) @ self._known, passing @ ~self._known])


def choose(trials: Sequence[Trial]) -> dict[str, float]:
    prepared = [Prepared(trial) for trial in trials]
    kinds = list(dict.fromkeys((trial.row, trial.column) for trial in trials))
    members = np.array([[(trial.row, trial.column) == kind for trial in trials] for kind in kinds])
    known, strangers = (members @ np.array([each.totals for each in prepared])).T
    weights = [COLUMN_WEIGHTS.get(column, 1) for _, column in kinds]
    limits = np.array([[ODD_LIMIT if column in COLUMNS else ORDINARY_LIMIT] for _, column in kinds])[
        strangers > 0
    ]
    start = np.array(list(START.values()))

    def cost_and_gradient(logarithms: Array, sharpness: float) -> tuple[float, Array]:
        tried = logarithms + _STEP * np.vstack([np.zeros(len(start)), np.eye(len(start))])
        values = (start * np.exp(tried)).astype(np.float32).T[..., None, None]
        settings = Calibration(**dict(zip(START, values, strict=True)))
        named, accepted = members @ np.stack([each.named(settings, sharpness) for each in prepared], axis=1)
        rates = (accepted / np.maximum(strangers, 1)[:, None])[strangers > 0]
        costs = (
            np.average(1 - named / known[:, None], axis=0, weights=weights)
            + (STRANGER_PRICE * rates + LIMIT_PRICE * np.maximum(rates - limits, 0)).mean(axis=0)
            + PULL * np.sum(tried**2, axis=1)
        )
        return costs[0], (costs[1:] - costs[0]) / _STEP

    logarithms = np.zeros(len(start))
    for sharpness in SHARPNESS:
        options = {"maxfun": 45, "maxls": 5}
        logarithms = minimize(cost_and_gradient, logarithms, sharpness, "L-BFGS-B", True, options=options).x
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
    ordinary, odd = list(ordinary_trials(data)), list(odd_trials(data, every=2))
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
