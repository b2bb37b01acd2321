"""Teach the gait network how far to trust each part of a walk, and to tell its conditions."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.finetuning.batches import batch
from gaitpipe.finetuning.loop import DEVICE, fast_arithmetic
from gaitpipe.finetuning.network import GaitNetwork
from gaitpipe.models.comparison import CLOSEST, LEVEL, POSITION, VIEW

from .common import train
from .embedding_data import CONDITIONS, WALKS, examples
from .samples import Samples

PEOPLE = 5
"""How many of each site's people are used. They serve as each other's strangers."""
SITES = 16
"""In a batch."""
ODD_SHARE = 0.45
"""The share of cameras that get an oddity."""
WHITENING_SITES = 200
STEPS = 1500
STRANGERS_TO_ONE = 20
"""How much more a false match costs than a miss, since the threshold in use is a strict one."""
USUAL_TRUST = 0.7
"""Each part is drawn toward this on average, or the judge drops parts that real people need."""


def train_judge(network: GaitNetwork, sites: Samples, run: Path, *, seed: int) -> None:
    rng = np.random.default_rng(seed)
    network.to(DEVICE, memory_format=torch.channels_last).encoder.eval()

    whitening_sites = min(WHITENING_SITES, len(sites))
    plain_parts, _ = _encode(network, sites, whitening_sites, rng, odd_share=0)
    network.fit_whitening(plain_parts.flatten(0, 1))

    parts, hidden = _encode(network, sites, len(sites), rng, odd_share=ODD_SHARE)
    likeness = torch.stack([_likeness(network.whitened(site)) for site in parts])
    conditions = np.concatenate([shard["conditions"][:, :PEOPLE] for shard in sites.shards])
    views = torch.tensor(conditions[..., CONDITIONS.index("obliquity")], device=DEVICE).flatten(1)
    # This turns a pair's evidence and weight into log odds. It starts near where it ends.
    odds = nn.Linear(2, 1)
    odds.load_state_dict({"weight": torch.tensor([[2.0, -0.55]]), "bias": torch.tensor([-0.23])})

    def loss(rng: Generator) -> Tensor:
        chosen = rng.integers(len(sites), size=SITES)
        trust, seen = network.judge(parts[chosen].flatten(0, 1), hidden[chosen].flatten(0, 1))
        trust = trust.unflatten(0, (SITES, -1))
        seen = seen.unflatten(0, (SITES, -1))
        pairs_loss = _pair_losses(likeness[chosen], trust, seen, odds)
        view_loss = functional.mse_loss(seen[..., VIEW], views[chosen])
        trust_loss = (trust.mean(dim=(0, 1)) - USUAL_TRUST).square().mean()
        return pairs_loss + 0.1 * view_loss + 0.5 * trust_loss

    train(
        nn.ModuleList([network.judge, odds]),
        loss,
        run,
        steps=STEPS,
        rate=2e-3,
        decay=0.2,
        seed=seed,
    )


def _encode(
    network: GaitNetwork, sites: Samples, count: int, rng: Generator, *, odd_share: float
) -> tuple[Tensor, Tensor]:
    """The encoder's parts and hidden layer at the first sites, as (count, PEOPLE * WALKS, ...)."""
    all_parts = []
    all_hidden = []
    with torch.no_grad(), fast_arithmetic():
        for site in range(count):
            walks = examples(sites[site][:PEOPLE], rng, odd_share=odd_share)
            parts, hidden = network.encoder(batch(walks, rng))
            all_parts.append(parts)
            all_hidden.append(hidden)
    return torch.stack(all_parts), torch.stack(all_hidden)


def _likeness(parts: Tensor) -> Tensor:
    """(PARTS, walks, walks): how alike each pair of walks is, as in `models.comparison`."""
    unit = functional.normalize(parts, dim=-1).transpose(0, 1)
    squared_distances = (2 - 2 * unit @ unit.mT).clamp_min(0)
    return math.log(2 + CLOSEST) - (squared_distances + CLOSEST).log()


def _pair_losses(likeness: Tensor, trust: Tensor, seen: Tensor, odds: nn.Module) -> Tensor:
    """The cost of misses and false matches, plus the error in predicting strangers' likeness.

    The conditions that the judge has `seen` should predict how alike strangers are, so that one
    threshold serves in all conditions.
    """
    by_person = (SITES, PEOPLE, WALKS, PEOPLE, WALKS)
    weights = trust.mT[..., None] * trust.mT[..., None, :]
    total = (weights * likeness).mean(dim=1).view(by_person)
    weight = weights.mean(dim=1).view(by_person)
    # These masks pick the pairs of two people's walks, and of two walks of one person.
    strangers = 1 - torch.eye(PEOPLE, device=DEVICE)[:, None, :, None]
    own = (1 - strangers) * (1 - torch.eye(WALKS, device=DEVICE)[:, None])

    level = seen[..., LEVEL]
    position = seen[..., POSITION]
    gap = (position[:, None] - position[:, :, None]).square().sum(dim=-1).log1p() / 2
    expected = ((level[:, None] + level[..., None]) / 2 - gap).view(by_person)
    # The target is the same for all who share two cameras, so the conditions
    # learn nothing of identity.
    usual = (total / weight * strangers).sum(dim=(1, 3), keepdim=True).detach() / strangers.sum()

    evidence = total - weight * expected.detach()
    log_odds = 10 * odds(torch.stack([evidence, weight], dim=-1))[..., 0]
    missed = (functional.softplus(-log_odds) * own).mean() / own.mean()
    false = (functional.softplus(log_odds) * strangers).mean() / strangers.mean()
    return 0.05 * (missed + STRANGERS_TO_ONE * false) + 1.5 * (expected - usual).square().mean()
