"""Measure the shipped gait network's rank-1 by sex, build and dress.

    python -m training.embedding_groups PUBLIC_FOLDER

The people are synthetic, and none was trained on. Each is enrolled with two walks in one outfit,
and probed with two in another, at a site that each gallery has to itself.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from gaitpipe.models.fusion import FusedMatcher
from gaitpipe.simulator import Outfit
from gaitpipe.stages.templates.embedding import PartEmbedding

from .embedding_data import WALKS, film
from .people.population import Population
from .people.proportions import Build
from .people.sites import Site

GALLERY = 100
"""The number of people in each gallery."""
SEED = 1_000_000
"""A seed that no training run uses."""


def groups(build: Build, outfit: Outfit) -> list[str]:
    """The names of the groups in which a probe is counted."""
    return [
        "everyone",
        "sex: female" if build.female else "sex: male",
        f"build: BMI {_band_of(build.body_mass_index)}",
        f"dress: {_coat_of(outfit)}",
        "load: a bag" if outfit.bag else "load: none",
    ]


def _band_of(body_mass_index: float) -> str:
    if body_mass_index < 22:
        return "under 22"
    return "22 to 27" if body_mass_index < 27 else "27 or more"


def _coat_of(outfit: Outfit) -> str:
    if outfit.hem > 0.2:
        return "long coat"
    return "short coat" if outfit.hem > 0.07 else "no coat"


def main(public: Path, galleries: int = 6) -> None:
    """PUBLIC holds ansur2, makehuman and walking-markers."""
    population = Population(public)
    template = PartEmbedding()

    outcomes = defaultdict(list)
    for gallery in range(galleries):
        enrolled = []
        probes = []
        probe_groups = []
        site = Site.random(np.random.default_rng([SEED, gallery]), walks=WALKS)
        for index in range(GALLERY):
            rng = np.random.default_rng([SEED, gallery, index])
            someone = population.someone(rng, mesh=True, uniforms=(None, None))
            takes = film(someone, site, rng)
            embeddings = [template(take.walk)[0] for take in takes]
            enrolled += embeddings[:2]
            probes += embeddings[2:]
            assert someone.build, "every mesh has a build"
            probe_groups += [groups(someone.build, take.outfit) for take in takes[2:]]
        people = np.repeat(np.arange(GALLERY), 2)
        matcher = FusedMatcher().fit(np.array(enrolled), people)
        rights = matcher.predict(np.array(probes)) == people
        for right, names in zip(rights, probe_groups, strict=True):
            for name in names:
                outcomes[name].append(right)
    for name, rights in sorted(outcomes.items()):
        print(f"{name:28}{100 * np.mean(rights):3.0f}% of {len(rights)}")


if __name__ == "__main__":
    typer.run(main)
