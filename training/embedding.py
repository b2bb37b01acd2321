"""Train the gait network.

    python -m training.embedding RUN --data FOLDER --public FOLDER [--start NETWORK]

First the encoder learns to tell people apart. Then, with the encoder fixed, the judge learns when
it fails.
"""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.finetuning.batches import batch
from gaitpipe.finetuning.loop import DEVICE, export, fast_arithmetic, load
from gaitpipe.finetuning.network import HIDDEN, Encoder, GaitNetwork, ranking_loss
from gaitpipe.stages.templates.embedding import INPUT

from .common import begin, parser, train
from .embedding_data import CONDITIONS, KINDS, PEOPLE, TRAITS, WALKS, examples, render_site
from .embedding_judge import train_judge
from .people.population import Population
from .samples import Samples

SITES, PEOPLE_A_SITE = 8, 3
"""In a batch, for each kind of body. Fewer, larger sites would show too few cameras at a time."""
ODD_SHARE = 0.06
"""Of the cameras. It is low, since the encoder learns little from a walk whose walker is hidden."""
SAME_CAMERA_WEIGHT = 0.4
"""Pairs from one camera are easy, and teach details that no other camera shows."""
SAME_OUTFIT_WEIGHT = 1.5
TRAITS_WEIGHT = 6
CONDITIONS_WEIGHT = 2


def pair_weights(obliquity: Tensor, cameras: Tensor) -> Tensor:
    """(..., WALKS, WALKS): how much each pair of a person's walks counts."""
    walk = torch.arange(WALKS, device=DEVICE)
    gap = 90 * (obliquity[..., None] - obliquity[..., None, :]).abs()
    # The side and the front have little in common. Forcing them together
    # would lose what each shows.
    # Between them lie the changes of view that can be learnt.
    by_view = torch.exp(-((gap / 75) ** 2)) * (1 + 0.5 * torch.exp(-(((gap - 40) / 20) ** 2)))
    by_camera = torch.where(cameras[..., None] == cameras[..., None, :], SAME_CAMERA_WEIGHT, 1)
    by_outfit = torch.where(walk // 2 == walk[:, None] // 2, SAME_OUTFIT_WEIGHT, 1)
    return (walk != walk[:, None]) * by_view * by_camera * by_outfit


def encoder_task(
    encoder: Encoder, sites: Samples
) -> tuple[nn.Module, Callable[[Generator], Tensor]]:
    """What to train, and its loss."""
    traits = np.concatenate([shard["traits"] for shard in sites.shards])
    usual = np.stack([traits[kind::KINDS].mean(axis=(0, 1)) for kind in range(KINDS)])
    scale = np.stack([traits[kind::KINDS].std(axis=(0, 1)) for kind in range(KINDS)])
    # Guessing the traits and conditions is only a teaching aid: it gives a
    # richer signal than pairs do.
    guess = nn.Linear(HIDDEN, KINDS * TRAITS + len(CONDITIONS))

    def loss(rng: Generator) -> Tensor:
        chosen = KINDS * rng.choice(len(sites) // KINDS, (KINDS, SITES)) + np.arange(KINDS)[:, None]
        groups = [
            sites[site][rng.choice(PEOPLE, PEOPLE_A_SITE, replace=False)] for site in chosen.ravel()
        ]
        walks = [walk for group in groups for walk in examples(group, rng, odd_share=ODD_SHARE)]
        with fast_arithmetic():
            parts, hidden = (
                each.unflatten(0, (KINDS, -1, WALKS)) for each in encoder(batch(walks, rng))
            )

        records = np.concatenate(groups).reshape(KINDS, -1)
        standardised = (records["traits"] - usual[:, None]) / (scale[:, None] + 1e-6)
        truth, conditions, cameras = (
            torch.tensor(each.copy(), device=DEVICE)
            for each in (standardised, records["conditions"], records["cameras"])
        )
        *by_kind, seen = guess(hidden).split([TRAITS] * KINDS + [len(CONDITIONS)], dim=-1)
        guessed = torch.stack([each[kind] for kind, each in enumerate(by_kind)])
        return (
            ranking_loss(
                parts, pair_weights(conditions[..., CONDITIONS.index("obliquity")], cameras)
            )
            + TRAITS_WEIGHT * (guessed - truth[:, :, None]).square().mean()
            + CONDITIONS_WEIGHT * functional.mse_loss(seen, conditions)
        )

    return nn.ModuleList([encoder, guess]), loss


def main() -> None:
    options = parser(__doc__, samples=2_400, steps=12_000)
    options.add_argument("--public", type=Path, required=True, help="the folder of public data")
    options.add_argument(
        "--start", type=Path, help="a network to go on from, such as the shipped one"
    )
    arguments = options.parse_args()
    begin(arguments)

    population = arguments.data / "population.pickle"
    if not population.exists():
        arguments.data.mkdir(parents=True, exist_ok=True)
        population.write_bytes(pickle.dumps(Population(arguments.public)))
    render = partial(render_site, pickle.loads(population.read_bytes()))
    sites = Samples(
        render, arguments.data, count=arguments.samples, seed=arguments.seed, jobs=arguments.jobs
    )

    network = GaitNetwork()
    if arguments.start:
        load(network, arguments.start)
    model, loss = encoder_task(network.encoder, sites)
    train(
        model,
        loss,
        arguments.run / "encoder",
        steps=arguments.steps,
        rate=3e-3,
        seed=arguments.seed,
    )
    train_judge(network, sites, arguments.run / "judge", seed=arguments.seed)
    export(network, INPUT, arguments.run / "network.onnx")


if __name__ == "__main__":
    main()
