"""Choose the shipped network's calibration: python -m training.calibration FOLDER [--hold-out]

training/trials/cases.py says what FOLDER holds. The settings name as many enrolled people as they
can, while few strangers are named in any kind of trial. Nothing else of these walks is kept.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from gaitpipe.identification import matcher as open_set
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.identification.matcher import DEFAULT_FALSE_MATCH_RATE
from gaitpipe.models import calibration, fusion
from gaitpipe.models.calibration import Calibration, threshold
from gaitpipe.models.chance import Odds
from gaitpipe.models.recognizer import Array

from .trials.cases import SETS, Trial, mixed_trials, ordinary_trials, read
from .trials.large_galleries import VIEWS, large_trials
from .trials.odd_conditions import COLUMNS, odd_trials
from .trials.tables import print_chances, print_table

START = {
    "offset": 0.27,
    "probe_level": 1.2,
    "enrolled_level": 0.3,
    "view_drop": 0.08,
    "distrust": 0.3,
    "level_fading": 4,
    "relevance": 17,
    "probe_prior": 1.6,
    "enrolled_prior": 5.5,
    "z_norm": 0.65,
    "fading": 1,
    "spread": 0.21,
    "widening": 0.55,
    "ceiling": 0.43,
    "narrowing": 1.3,
    "frontal": 0.1,
    "trust_power": 0.2,
    "temperature": 0.35,
}
START_ODDS = Odds(sharpness=2.5, neutral=1, blind=0.75, blurring=0.3)
ODDS_BOUNDS = ((1, 4), (0, 3), (0.5, 1), (0.1, 0.5))
"""Beyond these, the settings would no longer mean what they say."""
PULL = 0.004
"""Toward `START`, for each squared logarithm of a ratio. It settles what the trials leave open."""
FIRST_WORTH = 0.5
"""The worth of ranking the right person first, which Review suggests. Naming them is worth 1."""
STRANGER_PRICE = 1.5
"""One point more of wrong names, over all the trials, must gain so many points of right ones."""
ORDINARY_LIMIT, STRICT_LIMIT, LIMIT_PRICE = 0.02, 0.01, 35
"""Beyond this share of strangers named in any one kind of trial, the price is far higher. Most
kinds are drawn few times, so one pair of look-alikes is enough for 2%. Tiny galleries have many
trials, and so get the strict limit."""
TINY = ("one", "three", "1", "3")
COLUMN_WEIGHTS = dict.fromkeys(TINY, 0.3) | dict.fromkeys(COLUMNS, 0.1)
"""How much the share named counts in tiny galleries and odd conditions. Elsewhere it counts 1."""
ROUNDS = 40
RATE = 0.06
SHARPNESS = (5, 10)
"""The threshold is a slope, so that there is a gradient to follow. It steepens with each round."""
_STEP = 0.003


class Prepared:
    """A trial whose walks have been compared once, so that any settings can be tried quickly."""

    def __init__(self, trial: Trial) -> None:
        enrolled = np.array([evidence_of(take.walk).embedding for take in trial.enrolled])
        probes = np.array([evidence_of(take.walk).embedding for take in trial.probes])
        self._matcher = fusion.FusedMatcher().fit(
            enrolled, np.array([take.person for take in trial.enrolled])
        )
        self._pairs = self._matcher.compare(probes)
        self._handicaps = self._matcher.handicaps(probes)
        self._asked = np.isin(self._matcher.classes_, list(trial.known))
        walkers = np.array([take.person for take in trial.probes])
        self._own = walkers[:, None] == self._matcher.classes_[self._asked]
        self._threshold = threshold(DEFAULT_FALSE_MATCH_RATE, chances=len(trial.known))
        self._known = self._own.any(axis=1)
        self.totals = np.array([self._known.sum(), (~self._known).sum()])

    def named(self, settings: Calibration, sharpness: float) -> Array:
        """(4, settings): about how many probes are first, named, misnamed and a stranger's named.

        The counts are soft, so that they have a gradient.
        """
        matcher = self._matcher.calibrate(settings)
        by_person = matcher.by_person(matcher.by_walk(self._pairs), self._pairs) - self._handicaps
        scores = by_person[..., self._asked]
        best = scores.max(axis=-1)
        passing = expit(sharpness * (best - self._threshold))
        own_score = (scores * self._own).sum(axis=-1)
        rival_score = np.where(self._own, -np.inf, scores).max(axis=-1)
        first = expit(sharpness * (own_score - rival_score))
        enrolled = np.array([first, passing * first, passing * (1 - first)]) @ self._known
        return np.vstack([enrolled, passing @ ~self._known])


def choose(trials: Sequence[Trial]) -> dict[str, float]:
    prepared = [Prepared(trial) for trial in trials]
    kinds = list(dict.fromkeys((trial.row, trial.column) for trial in trials))
    members = np.array([[(trial.row, trial.column) == kind for trial in trials] for kind in kinds])
    known, strangers = (members @ np.array([each.totals for each in prepared])).T
    weights = [COLUMN_WEIGHTS.get(column, 1) for _, column in kinds]
    has_strangers = strangers > 0
    all_limits = [[STRICT_LIMIT if column in TINY else ORDINARY_LIMIT] for _, column in kinds]
    limits = np.array(all_limits)[has_strangers]
    start = np.array(list(START.values()))

    def gradient(logarithms: Array, sharpness: float) -> Array:
        tried = logarithms + _STEP * np.vstack([np.zeros(len(start)), np.eye(len(start))])
        values = (start * np.exp(tried)).astype(np.float32).T[..., None, None]
        settings = Calibration(**dict(zip(START, values, strict=True)))
        counts = np.stack([each.named(settings, sharpness) for each in prepared], axis=1)
        first, named, misnamed, accepted = members @ counts

        enrolled_costs = (STRANGER_PRICE * misnamed - named - FIRST_WORTH * first) / known[:, None]
        rates = (accepted / np.maximum(strangers, 1)[:, None])[has_strangers]
        stranger_costs = STRANGER_PRICE * rates + LIMIT_PRICE * np.maximum(rates - limits, 0)
        costs = (
            np.average(enrolled_costs, axis=0, weights=weights)
            + stranger_costs.mean(axis=0)
            + PULL * np.sum(tried**2, axis=1)
        )
        slopes: Array = (costs[1:] - costs[0]) / _STEP
        return slopes

    # Adam copes with the cost's many small steps, at which a line search stops.
    logarithms = mean = square = np.zeros(len(start))
    for number, sharpness in enumerate(np.linspace(*SHARPNESS, ROUNDS).tolist()):
        slopes = gradient(logarithms, sharpness)
        mean = 0.7 * mean + 0.3 * slopes
        square = 0.9 * square + 0.1 * slopes**2
        logarithms = logarithms - RATE * (1 - number / ROUNDS) * mean / (np.sqrt(square) + 1e-9)
    return {
        name: float(f"{value:.3g}")
        for name, value in zip(START, start * np.exp(logarithms), strict=True)
    }


def choose_odds(trials: Sequence[Trial]) -> dict[str, float]:
    """The settings that give the right person the best chance, under the calibration in use."""
    searches = []
    for trial in trials:
        if trial.column in ("everyone", "half"):
            matcher = trial.matcher()
            probes = [take for take in trial.probes if take.person in trial.known]
            evidence = [evidence_of(take.walk) for take in probes]
            scores = matcher.scores(evidence) / matcher.caution
            angles = np.array([matcher.angles([each]) for each in evidence])
            own = np.array([take.person for take in probes])[:, None] == matcher.subjects
            searches.append((scores, angles, own))
    start = asdict(START_ODDS)

    def surprise(values: Array) -> float:
        odds = Odds(**dict(zip(start, values, strict=True)))
        surprises = [
            -np.log(odds.chances(scores, angles)[own]).mean() for scores, angles, own in searches
        ]
        return float(np.mean(surprises))

    best = minimize(surprise, list(start.values()), method="Nelder-Mead", bounds=ODDS_BOUNDS).x
    return {name: float(f"{value:.3g}") for name, value in zip(start, best, strict=True)}


def synthetic_trials() -> Iterator[Trial]:
    """No real set is large or well taught, and some faults show only in one that is."""
    yield from large_trials((30, 100, 300), 400, seed=1)
    for views in VIEWS:
        yield from large_trials((1, 3, 12), 300, seed=2, walks=40, views=views)


def write(**tables: dict[str, float]) -> None:
    lines = ["# Written by training/calibration.py."]
    for table, settings in tables.items():
        lines += ["", f"[{table}]", *(f"{name} = {value}" for name, value in settings.items())]
    calibration.FILE.write_text("\n".join([*lines, ""]), "utf-8")


def report_held_out(trials: Sequence[Trial]) -> None:
    """Count each data set's trials with all the settings chosen on the others."""
    counted = []
    for name in SETS:
        others = [trial for trial in trials if trial.data != name]
        with patch.object(fusion, "shipped", return_value=Calibration(**choose(others))):
            odds = Odds(**choose_odds(others))
            with patch.object(open_set, "shipped_odds", return_value=odds):
                counted += [(trial, trial.count()) for trial in trials if trial.data == name]
    ordinary = [(trial, counts) for trial, counts in counted if trial.column not in COLUMNS]
    print_table(ordinary)
    print_chances(ordinary)
    print_table([(trial, counts) for trial, counts in counted if trial.column in COLUMNS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--hold-out",
        action="store_true",
        help="only report each set, with settings chosen on the others",
    )
    arguments = parser.parse_args()
    data = read(arguments.folder)
    trials = [*ordinary_trials(data), *mixed_trials(data), *odd_trials(data), *synthetic_trials()]
    if arguments.hold_out:
        report_held_out(trials)
        return
    scores = choose(trials)
    with patch.object(fusion, "shipped", return_value=Calibration(**scores)):
        write(scores=scores, odds=choose_odds(trials))


if __name__ == "__main__":
    main()
