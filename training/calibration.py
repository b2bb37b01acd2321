"""Choose the shipped network's calibration: python -m training.calibration FOLDER [--hold-out]

training/trials/cases.py says what FOLDER holds. The settings name as many enrolled people as they
can, while few strangers are named in any kind of trial. Nothing else of these walks is kept.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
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
"""The cost of each setting's squared log ratio to `START`. It settles what trials leave open."""
FIRST_WORTH = 0.5
"""The worth of ranking the right person first, which Review suggests. Naming them is worth 1."""
STRANGER_PRICE = 1.5
"""The points of right names that make up for one point of wrong names, over all the trials."""
ORDINARY_LIMIT = 0.02
"""Beyond this share of strangers named in any one kind of trial, the price is `LIMIT_PRICE`. Most
kinds are drawn few times, so one pair of look-alikes is enough for 2%."""
STRICT_LIMIT = 0.01
"""The limit for tiny galleries, which have many trials."""
LIMIT_PRICE = 35
TINY = ("one", "three", "1", "3")
"""The columns of tiny galleries, in real and in synthetic trials."""
COLUMN_WEIGHTS = dict.fromkeys(TINY, 0.3) | dict.fromkeys(COLUMNS, 0.1)
"""How much the share named counts in tiny galleries and odd conditions. Elsewhere it counts 1."""
ROUNDS = 40
RATE = 0.06
SHARPNESS = (5, 10)
"""The threshold is a slope, so that there is a gradient to follow. It steepens with each round."""
_STEP = 0.003
"""The change in a setting's logarithm by which the gradient is estimated."""


class Prepared:
    """A trial whose walks have been compared once, so that any settings can be tried quickly."""

    def __init__(self, trial: Trial) -> None:
        enrolled = np.array([evidence_of(take.walk).embedding for take in trial.enrolled])
        probes = np.array([evidence_of(take.walk).embedding for take in trial.probes])
        people = np.array([take.person for take in trial.enrolled])
        self._matcher = fusion.FusedMatcher().fit(enrolled, people)
        self._pairs = self._matcher.compare(probes)
        self._handicaps = self._matcher.handicaps(probes)
        self._asked = np.isin(self._matcher.classes_, list(trial.known))
        walkers = np.array([take.person for take in trial.probes])
        self._own = walkers[:, None] == self._matcher.classes_[self._asked]
        self._threshold = threshold(DEFAULT_FALSE_MATCH_RATE, chances=len(trial.known))
        self._known = self._own.any(axis=1)
        self.known_probes = self._known.sum()
        self.stranger_probes = (~self._known).sum()

    def named(self, settings: Calibration, sharpness: float) -> Array:
        """Count the probes under each of several settings, as an array of (4, settings).

        The rows count enrolled people who are ranked first, named and misnamed, and then strangers
        who are named. The counts are soft, so that they have a gradient.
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


class Cost:
    """What the calibration minimises. Trials of one kind, a row and a column, count together."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._prepared = [Prepared(trial) for trial in trials]
        kind_of_each = [(trial.row, trial.column) for trial in trials]
        kinds = list(dict.fromkeys(kind_of_each))
        columns = [column for _, column in kinds]
        # Multiplying by this (kinds, trials) matrix adds up the counts of each kind.
        self._members = np.array([[each == kind for each in kind_of_each] for kind in kinds])
        self._known = self._members @ [each.known_probes for each in self._prepared]
        self._strangers = self._members @ [each.stranger_probes for each in self._prepared]
        self._weights = [COLUMN_WEIGHTS.get(column, 1) for column in columns]
        limits = [STRICT_LIMIT if column in TINY else ORDINARY_LIMIT for column in columns]
        self._limits = np.array(limits)

    def __call__(self, logarithms: Array, sharpness: float) -> Array:
        """The cost of each row of `logarithms`, which holds each setting's log ratio to `START`."""
        values = _values_of(logarithms).astype(np.float32).T[..., None, None]
        settings = Calibration(**dict(zip(START, values, strict=True)))
        counts = np.stack([each.named(settings, sharpness) for each in self._prepared], axis=1)
        first, named, misnamed, accepted = self._members @ counts

        enrolled_costs = STRANGER_PRICE * misnamed - named - FIRST_WORTH * first
        enrolled_costs = enrolled_costs / self._known[:, None]
        has_strangers = self._strangers > 0
        rates = accepted[has_strangers] / self._strangers[has_strangers, None]
        excess = np.maximum(rates - self._limits[has_strangers, None], 0)
        stranger_costs = STRANGER_PRICE * rates + LIMIT_PRICE * excess
        costs: Array = (
            np.average(enrolled_costs, axis=0, weights=self._weights)
            + stranger_costs.mean(axis=0)
            + PULL * np.sum(logarithms**2, axis=1)
        )
        return costs

    def gradient(self, logarithms: Array, sharpness: float) -> Array:
        """By finite differences: the settings are tried as they are, and with each one raised."""
        steps = np.vstack([np.zeros(len(START)), np.eye(len(START))])
        costs = self(logarithms + _STEP * steps, sharpness)
        slopes: Array = (costs[1:] - costs[0]) / _STEP
        return slopes


def _values_of(logarithms: Array) -> Array:
    values: Array = np.array(list(START.values())) * np.exp(logarithms)
    return values


def _rounded(names: Iterable[str], values: Array) -> dict[str, float]:
    """The settings by name, to three significant digits."""
    return {name: float(f"{value:.3g}") for name, value in zip(names, values, strict=True)}


def choose(trials: Sequence[Trial]) -> dict[str, float]:
    """The settings of the scores that cost least in these trials."""
    cost = Cost(trials)
    # Adam copes with the cost's many small steps, at which a line search stops.
    logarithms = np.zeros(len(START))
    mean = np.zeros(len(START))
    square = np.zeros(len(START))
    for number, sharpness in enumerate(np.linspace(*SHARPNESS, ROUNDS).tolist()):
        slopes = cost.gradient(logarithms, sharpness)
        mean = 0.7 * mean + 0.3 * slopes
        square = 0.9 * square + 0.1 * slopes**2
        rate = RATE * (1 - number / ROUNDS)
        logarithms = logarithms - rate * mean / (np.sqrt(square) + 1e-9)
    return _rounded(START, _values_of(logarithms))


class Search(NamedTuple):
    """A trial's probes of enrolled people, scored against everyone in its gallery."""

    scores: Array
    angles: Array
    own: Array
    """(probes, people): whether the probe is that person's."""


def search_of(trial: Trial) -> Search:
    matcher = trial.matcher()
    probes = [take for take in trial.probes if take.person in trial.known]
    evidence = [evidence_of(take.walk) for take in probes]
    walkers = np.array([take.person for take in probes])
    return Search(
        scores=matcher.scores(evidence) / matcher.caution,
        angles=np.array([matcher.angles([each]) for each in evidence]),
        own=walkers[:, None] == matcher.subjects,
    )


def choose_odds(trials: Sequence[Trial]) -> dict[str, float]:
    """The settings that give the right person the best chance, under the calibration in use."""
    searches = [search_of(trial) for trial in trials if trial.column in ("everyone", "half")]
    start = asdict(START_ODDS)

    def log_loss(values: Array) -> float:
        odds = Odds(**dict(zip(start, values, strict=True)))
        losses = []
        for search in searches:
            chances = odds.chances(search.scores, search.angles)
            losses.append(-np.log(chances[search.own]).mean())
        return float(np.mean(losses))

    best = minimize(log_loss, list(start.values()), method="Nelder-Mead", bounds=ODDS_BOUNDS)
    return _rounded(start, best.x)


def synthetic_trials() -> Iterator[Trial]:
    """Galleries with more people, or more walks each, than any real set has.

    Some faults show only in such galleries.
    """
    yield from large_trials((30, 100, 300), 400, seed=1)
    for views in VIEWS:
        yield from large_trials((1, 3, 12), 300, seed=2, walks=40, views=views)


def write(**tables: dict[str, float]) -> None:
    lines = ["# Written by training/calibration.py."]
    for table, settings in tables.items():
        lines += ["", f"[{table}]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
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
