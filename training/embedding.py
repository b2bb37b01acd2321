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
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.templates.embedding import INPUT

from .common import begin, parser, train
from .embedding_data import CONDITIONS, KINDS, PEOPLE, TRAITS, WALKS, examples, render_site
from .embedding_judge import train_judge
from .people.population import Population
from .samples import Samples

SITES = 8
"""In a batch, for each kind of body. Fewer, larger sites would show too few cameras at a time."""
PEOPLE_A_SITE = 3
ODD_SHARE = 0.06
"""The share of cameras that get an oddity. The encoder learns little from a hidden walker."""
SAME_CAMERA_WEIGHT = 0.4
"""Pairs from one camera are easy, and teach details that no other camera shows."""
SAME_OUTFIT_WEIGHT = 1.5
TRAITS_WEIGHT = 6
CONDITIONS_WEIGHT = 2


def pair_weights(obliquity: Tensor, cameras: Tensor) -> Tensor:
    """(..., WALKS, WALKS): how much each pair of a person's walks counts."""
    walk = torch.arange(WALKS, device=DEVICE)
    gap = 90 * (obliquity[..., None] - obliquity[..., None, :]).abs()  # degrees
    # The side and the front have little in common, and forcing them together would lose what each
    # shows. Between them lie the changes of view that can be learnt.
    by_view = torch.exp(-((gap / 75) ** 2)) * (1 + 0.5 * torch.exp(-(((gap - 40) / 20) ** 2)))
    by_camera = torch.where(cameras[..., None] == cameras[..., None, :], SAME_CAMERA_WEIGHT, 1)
    by_outfit = torch.where(walk // 2 == walk[:, None] // 2, SAME_OUTFIT_WEIGHT, 1)
    is_another_walk = walk != walk[:, None]
    return is_another_walk * by_view * by_camera * by_outfit


def encoder_task(
    encoder: Encoder, sites: Samples
) -> tuple[nn.Module, Callable[[Generator], Tensor]]:
    """The module to train, and a function that gives the loss of a random batch."""
    traits = np.concatenate([shard["traits"] for shard in sites.shards])
    usual = np.stack([traits[kind::KINDS].mean(axis=(0, 1)) for kind in range(KINDS)])
    scale = np.stack([traits[kind::KINDS].std(axis=(0, 1)) for kind in range(KINDS)])
    # Guessing the traits and conditions is only a teaching aid: it gives a
    # richer signal than pairs do.
    guess = nn.Linear(HIDDEN, KINDS * TRAITS + len(CONDITIONS))

    def loss(rng: Generator) -> Tensor:
        groups = _draw_groups(sites, rng)
        walks = []
        for group in groups:
            walks += examples(group, rng, odd_share=ODD_SHARE)
        with fast_arithmetic():
            parts, hidden = encoder(batch(walks, rng))
        parts = parts.unflatten(0, (KINDS, -1, WALKS))
        hidden = hidden.unflatten(0, (KINDS, -1, WALKS))

        records = np.concatenate(groups).reshape(KINDS, -1)
        true_traits = _tensor((records["traits"] - usual[:, None]) / (scale[:, None] + 1e-6))
        conditions = _tensor(records["conditions"])
        cameras = _tensor(records["cameras"])

        # Traits are guessed for every kind of body, and only those of the walker's own kind count.
        sizes = [TRAITS] * KINDS + [len(CONDITIONS)]
        *traits_by_kind, guessed_conditions = guess(hidden).split(sizes, dim=-1)
        guessed_traits = torch.stack([traits_by_kind[kind][kind] for kind in range(KINDS)])

        obliquity = conditions[..., CONDITIONS.index("obliquity")]
        identity_loss = ranking_loss(parts, pair_weights(obliquity, cameras))
        traits_loss = (guessed_traits - true_traits[:, :, None]).square().mean()
        conditions_loss = functional.mse_loss(guessed_conditions, conditions)
        return identity_loss + TRAITS_WEIGHT * traits_loss + CONDITIONS_WEIGHT * conditions_loss

    return nn.ModuleList([encoder, guess]), loss


def _draw_groups(sites: Samples, rng: Generator) -> list[Gray]:
    """The records of a few people at each of some sites. Sites of figures come before meshes."""
    # The kinds of body take turns, so a site's index modulo KINDS is its kind.
    turns = rng.choice(len(sites) // KINDS, (KINDS, SITES))
    chosen = KINDS * turns + np.arange(KINDS)[:, None]
    groups = []
    for site in chosen.ravel():
        people = rng.choice(PEOPLE, PEOPLE_A_SITE, replace=False)
        groups.append(sites[site][people])
    return groups


def _tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array.copy(), device=DEVICE)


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
