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
"""Of each site, who are each other's strangers."""
SITES = 16
"""In a batch."""
ODD_SHARE = 0.45
"""Of the cameras."""
WHITENING_SITES = 200
STEPS = 1500
STRANGERS_TO_ONE = 20
"""How much more a false match costs than a miss, since the threshold in use is a strict one."""
USUAL_TRUST = 0.7
"""Each part is drawn toward this on average, or the judge drops parts that real people need."""


def train_judge(network: GaitNetwork, sites: Samples, run: Path, *, seed: int) -> None:
    rng = np.random.default_rng(seed)
    network.to(DEVICE, memory_format=torch.channels_last).encoder.eval()

    def encoded(count: int, odd_share: float) -> list[Tensor]:
        """Each of the encoder's outputs, as (sites, PEOPLE * WALKS, ...)."""
        with torch.no_grad(), fast_arithmetic():
            walks = (
                examples(sites[site][:PEOPLE], rng, odd_share=odd_share) for site in range(count)
            )
            outputs = [network.encoder(batch(each, rng)) for each in walks]
        return [torch.stack(each) for each in zip(*outputs, strict=True)]

    network.fit_whitening(encoded(min(WHITENING_SITES, len(sites)), odd_share=0)[0].flatten(0, 1))
    parts, hidden = encoded(len(sites), ODD_SHARE)
    likeness = torch.stack([_likeness(network.whitened(site)) for site in parts])
    conditions = np.concatenate([shard["conditions"][:, :PEOPLE] for shard in sites.shards])
    views = torch.tensor(conditions[..., CONDITIONS.index("obliquity")], device=DEVICE).flatten(1)
    # This turns a pair's evidence and weight into log odds. It starts near where it ends.
    odds = nn.Linear(2, 1)
    odds.load_state_dict({"weight": torch.tensor([[2.0, -0.55]]), "bias": torch.tensor([-0.23])})

    def loss(rng: Generator) -> Tensor:
        chosen = rng.integers(len(sites), size=SITES)
        outputs = network.judge(parts[chosen].flatten(0, 1), hidden[chosen].flatten(0, 1))
        trust, seen = (each.unflatten(0, (SITES, -1)) for each in outputs)
        return (
            _pair_losses(likeness[chosen], trust, seen, odds)
            + 0.1 * functional.mse_loss(seen[..., VIEW], views[chosen])
            + 0.5 * (trust.mean(dim=(0, 1)) - USUAL_TRUST).square().mean()
        )

    train(
        nn.ModuleList([network.judge, odds]),
        loss,
        run,
        steps=STEPS,
        rate=2e-3,
        decay=0.2,
        seed=seed,
    )


def _likeness(parts: Tensor) -> Tensor:
    """(PARTS, walks, walks), as `models.comparison` has it."""
    unit = functional.normalize(parts, dim=-1).transpose(0, 1)
    return math.log(2 + CLOSEST) - ((2 - 2 * unit @ unit.mT).clamp_min(0) + CLOSEST).log()


def _pair_losses(likeness: Tensor, trust: Tensor, seen: Tensor, odds: nn.Module) -> Tensor:
    """The conditions should foretell how alike strangers are, so one threshold serves them all."""
    by_person = (SITES, PEOPLE, WALKS, PEOPLE, WALKS)
    weights = trust.mT[..., None] * trust.mT[..., None, :]
    total, weight = (each.mean(dim=1).view(by_person) for each in (weights * likeness, weights))
    strangers = 1 - torch.eye(PEOPLE, device=DEVICE)[:, None, :, None]
    own = (1 - strangers) * (1 - torch.eye(WALKS, device=DEVICE)[:, None])

    level = seen[..., LEVEL]
    position = seen[..., POSITION]
    gap = (position[:, None] - position[:, :, None]).square().sum(dim=-1).log1p() / 2
    expected = ((level[:, None] + level[..., None]) / 2 - gap).view(by_person)
    # The target is the same for all who share two cameras, so the conditions
    # learn nothing of identity.
    usual = (total / weight * strangers).sum(dim=(1, 3), keepdim=True).detach() / strangers.sum()

    log_odds = 10 * odds(torch.stack([total - weight * expected.detach(), weight], dim=-1))[..., 0]
    missed = (functional.softplus(-log_odds) * own).mean() / own.mean()
    false = (functional.softplus(log_odds) * strangers).mean() / strangers.mean()
    return 0.05 * (missed + STRANGERS_TO_ONE * false) + 1.5 * (expected - usual).square().mean()
