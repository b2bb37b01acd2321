"""Train the gait embedding: python -m training.embedding RUN --data FOLDER --public FOLDER [--real FOLDER]"""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.templates.embedding import FEATURES, INPUT, ONCE_A_CYCLE, POSES, pooled, timing_plane

from .common import DEVICE, begin, export, optimise, parser, precision
from .embedding_data import CONDITIONS, FRAMES, LEVELS, TRAITS, WALKS, render_person
from .embedding_network import HIDDEN, PARTS, WHOLE_PARTS, Encoder, Shipped
from .embedding_scores import RealWalks
from .people.population import Population
from .samples import Samples

KINDS = 2
"""Of body. Samples take turns."""
PEOPLE = 20
"""Of each kind, in a batch."""
UNTIMED_SHARE = 0.2
"""Of the walks, whose period is withheld, as that of slowed footage must be."""
TEMPERATURE = 0.09


def network_input(records: Gray, rng: Generator) -> tuple[Tensor, Tensor]:
    """The planes and the poses of each walk in these records."""
    count = len(records) * WALKS
    periods = np.where(rng.random(count) < UNTIMED_SHARE, np.nan, records["periods"].ravel())
    timing = np.stack([timing_plane(None if np.isnan(period) else period) for period in periods])
    planes = np.concatenate(
        [
            np.concatenate(records["planes"]),
            (LEVELS * timing[:, None]).round().clip(-127, 127).astype(np.int8),
        ],
        axis=1,
    )
    planes[:, ONCE_A_CYCLE] *= rng.choice(np.array([-1, 1], np.int8), (count, 1, 1, 1))
    chosen = ((rng.random((count, 1)) + np.arange(POSES)) * FRAMES / POSES).astype(int)
    person, walk = np.divmod(np.arange(count)[:, None], WALKS)
    poses = records["frames"][person, walk, chosen]
    planes, poses = (torch.from_numpy(each).to(DEVICE, precision()).div_(LEVELS) for each in (planes, poses))
    return planes, poses


def contrastive(parts: Tensor, pairs: Tensor) -> Tensor:
    """In each part, two walks of a person should be nearer to each other than to anyone else's.

    `parts` is (kinds, walks, parts, features), person by person. `pairs` is (kinds, people, WALKS, WALKS),
    and says how much each pair of a person's walks counts.
    """
    unit = functional.normalize(parts, dim=-1).permute(2, 0, 1, 3)
    similarity = unit / TEMPERATURE @ unit.mT
    person = torch.arange(PEOPLE * WALKS, device=DEVICE) // WALKS
    rivals = (similarity.exp() * (person != person[:, None])).sum(dim=-1).log()
    own = unit.unflatten(2, (PEOPLE, WALKS))
    losses = functional.softplus(rivals.unflatten(2, (PEOPLE, WALKS))[..., None] - own / TEMPERATURE @ own.mT)
    return (losses.mean(dim=0) * pairs).sum() / pairs.sum()


def identity_loss(parts: Tensor, conditions: Tensor) -> Tensor:
    """Half of the whole walker's numbers must ignore clothes, and the other half may count them in."""
    walk = torch.arange(WALKS, device=DEVICE)
    others, same_outfit = walk != walk[:, None], walk // 2 == walk[:, None] // 2
    view = 90 * conditions[..., CONDITIONS.index("obliquity")]
    gap = (view[..., None] - view[..., None, :]).abs()
    # The side and the front have little in common, and to force them together would discard what each shows.
    any_view = others * torch.exp(-((gap / 75) ** 2))
    like_view = others * torch.exp(-((gap / 25) ** 2))
    whole, rows, local, outline = parts.split(PARTS, dim=2)
    undressed, dressed = whole.reshape(KINDS, -1, 2, 1, WHOLE_PARTS * FEATURES // 2).unbind(dim=2)
    return (
        0.7 * contrastive(undressed, any_view)
        + 0.5 * contrastive(dressed, any_view * same_outfit)
        + 1.5 * contrastive(rows, any_view)
        + 3 * contrastive(local, any_view * (1 + same_outfit))
        + contrastive(outline, like_view)
    )


def embedded(model: Shipped, inputs: Floats) -> Floats:
    """(walks, parts, features), from (walks, draws, *INPUT)."""
    with torch.no_grad(), torch.autocast(DEVICE.type, precision(), enabled=precision() != torch.float32):
        outputs = [
            model(chunk.flatten(0, 1).to(DEVICE)).cpu() for chunk in torch.from_numpy(inputs).split(16)
        ]
    return np.stack([pooled(draws) for draws in torch.cat(outputs).unflatten(0, inputs.shape[:2]).numpy()])


def main() -> None:
    options = parser(__doc__, samples=14_000, steps=4_500)
    options.add_argument(
        "--public", type=Path, required=True, help="holds ansur2, makehuman and walking-markers"
    )
    options.add_argument(
        "--real", type=Path, help="holds walk files to report scores on, as SET/PERSON/CLIP/*.npz"
    )
    arguments = options.parse_args()
    begin(arguments)

    population = arguments.data / "population.pickle"
    if not population.exists():
        arguments.data.mkdir(parents=True, exist_ok=True)
        population.write_bytes(pickle.dumps(Population.read(arguments.public)))
    render = partial(render_person, population)
    people = Samples(
        render, arguments.data, count=arguments.samples, seed=arguments.seed, jobs=arguments.jobs
    )
    traits = np.concatenate([shard["traits"] for shard in people.shards])
    for kind in range(KINDS):
        traits[kind::KINDS] -= traits[kind::KINDS].mean(axis=0)
        traits[kind::KINDS] /= traits[kind::KINDS].std(axis=0) + 1e-6

    # Guessing the traits and conditions is only a teaching aid: it gives a richer signal than pairs do.
    encoder, guess = Encoder(), nn.Linear(HIDDEN, KINDS * TRAITS + len(CONDITIONS))

    def loss(rng: Generator) -> Tensor:
        chosen = np.stack(
            [KINDS * rng.choice(len(people) // KINDS, PEOPLE, replace=False) + k for k in range(KINDS)]
        )
        records = people[chosen.ravel()]
        parts, hidden = encoder(*network_input(records, rng))
        with torch.autocast(DEVICE.type, enabled=False):
            conditions = torch.tensor(records["conditions"].copy(), device=DEVICE).unflatten(
                0, (KINDS, PEOPLE)
            )
            guesses = guess(hidden.float()).unflatten(0, (KINDS, PEOPLE, WALKS))
            *by_kind, seen = guesses.split([TRAITS] * KINDS + [len(CONDITIONS)], dim=-1)
            guessed = torch.stack([each[kind] for kind, each in enumerate(by_kind)])
            truth = torch.tensor(traits[chosen], device=DEVICE)[:, :, None]
            return (
                identity_loss(parts.unflatten(0, (KINDS, -1)), conditions)
                + 6 * (guessed - truth).square().mean()
                + 2 * functional.mse_loss(seen, conditions)
            )

    model, real = Shipped(encoder), RealWalks.read(arguments.real) if arguments.real else None
    optimise(
        nn.ModuleList([encoder, guess]),
        loss,
        arguments,
        rate=4e-3,
        scores=lambda: real.scores(embedded(model, real.inputs)) if real else {},
    )
    export(model, INPUT, arguments.run)


if __name__ == "__main__":
    main()
