"""Fit the calibration for the current embedding: python -m training.calibration

It renders different people at many synthetic sites, and learns how high they score against each other from
the conditions of their walks. It takes about a minute, and needs neither PyTorch nor any data.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from gaitpipe.identification import calibration
from gaitpipe.identification.calibration import Calibration
from gaitpipe.identification.description import Description, describe, raw_scores
from gaitpipe.methods import resolve_method
from gaitpipe.models.recognizer import Array

from .calibration_data import Site, odd_condition, somebody

PEOPLE = 10
"""At each site."""
ODD_CONDITIONS, ODD_PEOPLE = 3, 6
"""At each site, and in each of those conditions."""
SHRINKAGE = 0.2
"""Added to the measures' correlations, so that a small change along a tight correlation isn't odd."""
VIEW_RIDGE, LEVEL_RIDGE = 0.01, 0.15
"""For each walk. The level rests on fewer independent examples: all the walks of a group share one."""


@dataclass(frozen=True)
class Group:
    """One walk each of different people, all in the same conditions."""

    walks: list[Description]
    view: float
    ordinary: bool

    def impostor_scores(self) -> Array:
        scores: Array = raw_scores(self.walks)[np.triu_indices(len(self.walks), 1)]
        return scores


def groups_at_a_site(rng: Generator) -> list[Group]:
    site = Site.random(rng)
    walks = [site.film(rng, *somebody(rng)) for _ in range(PEOPLE)]
    groups = [Group([describe(walk) for walk in walks], abs(site.facing), ordinary=True)]
    for _ in range(ODD_CONDITIONS):
        alter = odd_condition(rng)
        altered = [describe(alter(walk)) for walk in walks[:ODD_PEOPLE]]
        groups.append(Group(altered, abs(site.facing), ordinary=False))
    return groups


def fit(groups: list[Group]) -> Calibration:
    sizes = [len(group.walks) for group in groups]
    measures = np.array([walk.measures for group in groups for walk in group.walks], float)
    ordinary = np.repeat([group.ordinary for group in groups], sizes)
    centre, scale = measures[ordinary].mean(axis=0), measures[ordinary].std(axis=0)
    z_scores = (measures - centre) / scale
    correlations = np.cov(z_scores[ordinary].T) + SHRINKAGE * np.eye(len(centre))
    whitening = np.linalg.inv(np.linalg.cholesky(correlations)).T
    whitening /= np.sqrt(np.sum((z_scores[ordinary] @ whitening) ** 2, axis=1).mean())

    scores = [group.impostor_scores() for group in groups]
    levels = np.repeat([each.mean() for each in scores], sizes)
    views = np.repeat([group.view for group in groups], sizes)
    level_features = calibration.level_features(z_scores, calibration.oddness(z_scores, whitening))
    variances = [each.var(ddof=1) for each, group in zip(scores, groups, strict=True) if group.ordinary]
    fitted = Calibration(
        template=repr(resolve_method().template),
        centre=centre,
        scale=scale,
        whitening=whitening,
        view_weights=_ridge(calibration.view_features(z_scores), views, VIEW_RIDGE),
        level_weights=_ridge(level_features, levels, LEVEL_RIDGE),
        ordinary_level=float(levels[ordinary].mean()),
        spread=float(np.sqrt(np.mean(variances))),
        view_slope=0,
    )
    walks = [walk for group in groups if group.ordinary for walk in group.walks]
    return replace(fitted, view_slope=_view_slope(fitted, walks))


def _ridge(features: Array, targets: Array, strength: float) -> Array:
    """The last feature is the constant, which isn't penalised."""
    penalty = np.diag([strength * len(features)] * (features.shape[1] - 1) + [0])
    return np.linalg.solve(features.T @ features + penalty, features.T @ targets)


def _view_slope(fitted: Calibration, walks: list[Description]) -> float:
    conditions = fitted.conditions(np.array([walk.measures for walk in walks]))
    first, second = np.triu_indices(len(walks), 1)
    excess = raw_scores(walks)[first, second] - (conditions.level[first] + conditions.level[second]) / 2
    gaps = calibration.view_gap(conditions[first], conditions[second])
    return -float(gaps @ excess / (gaps @ gaps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=calibration.FILE)
    parser.add_argument("--sites", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    fitted = fit([group for _ in range(arguments.sites) for group in groups_at_a_site(rng)])
    fitted.save(arguments.out)
    print(f"level {fitted.ordinary_level:.3f}, spread {fitted.spread:.3f}, {fitted.view_slope:.4f} a degree")


if __name__ == "__main__":
    main()
