"""Train on a few real people's walks, without unlearning what to distrust."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ..errors import GaitpipeError
from ..stages.arrays import Floats
from ..stages.network import Weights
from ..stages.templates.embedding import INPUT, PICTURE, POSES
from .batches import batch
from .example import Example
from .loop import DEVICE, export, fast_arithmetic, load, optimise
from .network import GaitNetwork, ranking_loss

PEOPLE, WALKS = 10, 4
"""In a batch."""
RATE = 5e-4
_ODD_WALKS = 8
"""Walks in each batch that are made odd, since real data seldom has odd conditions. What the
network says of them must not change."""
_JUDGE_WEIGHT, _ODD_WEIGHT = 100, 10


class Tuning:
    def __init__(self, start: Weights) -> None:
        # Its normalisations stay as they are, since a few people can't speak for all.
        self._network = GaitNetwork().eval()
        try:
            load(self._network, BytesIO(start.content))
        except RuntimeError as error:
            raise GaitpipeError(
                "Training can go on only from the shipped network, or one that it has written.",
                "bad_network",
            ) from error
        self._teacher = deepcopy(self._network).to(DEVICE, memory_format=torch.channels_last)

    def run(
        self, people: Sequence[Sequence[Example]], checkpoint: Path, steps: int
    ) -> Iterator[int]:
        """Train from the `checkpoint`, if there is one, and yield the number of each step."""
        work = optimise(
            self._network,
            lambda rng: self._loss(people, rng),
            checkpoint,
            steps=steps,
            rate=RATE,
            decay=0,
        )
        return (step for step, _ in work)

    def shift(self, shifts: Floats) -> None:
        """Add these to the conditions that the network gives."""
        self._network.shifts += self._network.shifts.new_tensor(shifts)

    def save(self, file: Path) -> None:
        export(self._network, INPUT, file)

    def _loss(self, people: Sequence[Sequence[Example]], rng: Generator) -> Tensor:
        chosen = [people[each] for each in rng.permutation(len(people))[:PEOPLE]]
        picks = np.array([np.resize(rng.permutation(len(walks)), WALKS) for walks in chosen])
        examples: list[Example] = []
        for walks, picked in zip(chosen, picks, strict=True):
            examples.extend(_excerpt(walks[n], rng) for n in picked)
        odd = [_made_odd(examples[n], rng) for n in rng.integers(len(examples), size=_ODD_WALKS)]
        planes = batch(examples + odd, rng)
        with fast_arithmetic():
            output = self._network(planes).float()
            with torch.no_grad():
                earlier = self._teacher(planes).float()

        parts = output[: len(examples), :-1, :-1].unflatten(0, (1, -1, WALKS))
        pairs = torch.tensor(picks[None, :, None] != picks[None, ..., None], device=DEVICE)
        trust, conditions = np.s_[:, :-1, -1], np.s_[:, -1]
        trust_drift = functional.mse_loss(output[trust], earlier[trust])
        drift = trust_drift + functional.mse_loss(output[conditions], earlier[conditions])
        odd_parts = np.s_[len(examples) :, :-1, :-1]
        kept = functional.cosine_similarity(output[odd_parts], earlier[odd_parts], dim=-1)
        return ranking_loss(parts, pairs) + _JUDGE_WEIGHT * drift + _ODD_WEIGHT * (1 - kept.mean())


def _excerpt(example: Example, rng: Generator) -> Example:
    """One or two cycles of a walk, from anywhere in it."""
    silhouettes, phase, period = example
    cycles = rng.uniform(1, 2)
    first = rng.uniform(phase[0], max(phase[0], phase[-1] - cycles))
    kept = (phase >= first) & (phase <= first + cycles)
    return Example(silhouettes[kept], phase[kept], period) if kept.sum() >= POSES else example


def _made_odd(example: Example, rng: Generator) -> Example:
    """Stretch and tilt a walk, or add a still block that joins its outline or hides it."""
    silhouettes = example.silhouettes.copy()
    side = PICTURE[0]
    if rng.random() < 0.5:
        warp = cv2.getRotationMatrix2D((side / 2, side / 2), rng.normal(0, 7), 1)
        stretch = rng.uniform(0.5, 1.5)
        warp[0] = stretch * warp[0] + [0, 0, (1 - stretch) * side / 2]
        silhouettes[:] = [cv2.warpAffine(each, warp, (side, side)) for each in silhouettes]
    else:
        centre = rng.uniform((0.1, 0.25), (0.9, 0.75)) * side
        reach = rng.uniform(6, 16, 2)
        top, left = np.maximum(centre - reach, 0).astype(int)
        bottom, right = (centre + reach).astype(int)
        silhouettes[:, top:bottom, left:right] = rng.choice((0, 255))
    return example._replace(silhouettes=silhouettes)
