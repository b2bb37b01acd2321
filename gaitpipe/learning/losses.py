"""What the encoder is asked to do."""

import torch
from torch import Tensor
from torch.nn import functional

from .network import BANDS, SOURCES, WHOLE_PARTS

_TEMPERATURE = 0.075
_SOURCE_WEIGHTS = {"harmonics": 1, "poses": 1, "merged": 1.2, "deep": 1.5}
_WHOLE_WEIGHT = 0.7


def ranking_loss(parts: Tensor, pairs: Tensor) -> Tensor:
    """InfoNCE: two walks of a person should be nearer to each other than to anyone else's in their group.

    Each part has a loss of its own, so that a coat spoils only some.

    Args:
        parts: (groups, people, walks, PARTS, FEATURES).
        pairs: (groups, people, walks, walks), how much each pair of a person's walks counts.
    """
    _, people, walks = parts.shape[:3]
    unit = functional.normalize(parts, dim=-1).permute(3, 0, 1, 2, 4)
    everyone, person = unit.flatten(2, 3), torch.arange(people * walks, device=parts.device) // walks
    rivals = ((everyone / _TEMPERATURE @ everyone.mT).exp() * (person != person[:, None])).sum(dim=-1).log()
    losses = functional.softplus(rivals.unflatten(-1, (people, walks, 1)) - unit / _TEMPERATURE @ unit.mT)
    weights = [_SOURCE_WEIGHTS[source] / BANDS for source in SOURCES for _ in range(BANDS)]
    weights += [_WHOLE_WEIGHT / WHOLE_PARTS] * WHOLE_PARTS
    return (losses * pairs).flatten(1).sum(dim=1) @ parts.new_tensor(weights) / pairs.sum()
