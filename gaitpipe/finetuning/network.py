"""The gait network and its loss.

It turns a walk's planes into an embedding: parts, how far each can be trusted, and conditions.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..models.comparison import SPREAD
from ..stages.templates.embedding import FEATURES, HARMONIC_PLANES, PICTURE, POSES

BANDS = 8
SOURCES = ("harmonics", "poses", "merged", "deep")
"""The maps that are cut into level bands, of which each gives one part. The motion map only feeds
the deep one, since its own bands carry over worst to real people."""
WHOLE_PARTS = 2
PARTS = len(SOURCES) * BANDS + WHOLE_PARTS
HIDDEN = 320

_TEMPERATURE = 0.075
_SOURCE_WEIGHTS = {"harmonics": 1, "poses": 1, "merged": 1.2, "deep": 1.5}
_WHOLE_WEIGHT = 0.7


def convolution(inputs: int, outputs: int, *, stride: int = 1, size: int = 3) -> nn.Sequential:
    return _rectified(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False))


def _rectified(layer: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels, momentum=0.03), nn.ReLU(True))


class Bands(nn.Module):
    """Cuts a map into level bands of `size` numbers, and gives each its own linear layer."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.weights = nn.Parameter(torch.randn(BANDS, size, FEATURES) / size**0.5)

    def forward(self, maps: Tensor) -> Tensor:
        bands = maps.permute(0, 2, 3, 1).reshape(-1, BANDS, self.size).transpose(0, 1)
        return (bands @ self.weights).transpose(0, 1).reshape(-1, BANDS * FEATURES)


class Motion(nn.Module):
    """Mixes each pose's map with those of the poses before and after it. The cycle wraps around."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.in_time = _rectified(nn.Conv2d(channels, channels, (3, 1), bias=False))
        self.in_space = convolution(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        channels, rows, columns = map(int, maps.shape[1:])
        cycle = maps.permute(0, 2, 3, 1).reshape(-1, POSES, rows * columns, channels)
        wrapped = torch.cat([cycle[:, -1:], cycle, cycle[:, :1]], dim=1)
        mixed = self.in_time(wrapped.permute(0, 3, 1, 2))
        mixed = mixed.permute(0, 2, 3, 1).reshape(-1, rows, columns, channels).permute(0, 3, 1, 2)
        return maps + self.in_space(mixed)


class Encoder(nn.Module):
    """Turns a walk's planes into its parts.

    Maps are flattened, never pooled over places, since in aligned silhouettes a feature's place is
    its meaning. Blocks of pixels are folded into channels first, since convolutions over few
    channels are slow on a CPU.
    """

    def __init__(self) -> None:
        super().__init__()
        self.harmonics = nn.Sequential(
            convolution(4 * (HARMONIC_PLANES + 1), 32), convolution(32, 64, stride=2)
        )
        self.poses = nn.Sequential(convolution(16, 32), convolution(32, 32))
        self.motion = nn.Sequential(convolution(32, 64, stride=2), Motion(64))
        self.merged = nn.Sequential(convolution(128, 64, size=1), convolution(64, 64))
        self.shrunk = convolution(64, 128, stride=2)
        self.moving = convolution(128, 128, size=1)
        self.deep = convolution(128, 128)
        self.hidden = nn.Sequential(
            convolution(128, 40, size=1),
            nn.Flatten(),
            nn.Linear(40 * 8 * 6, HIDDEN, bias=False),
            nn.BatchNorm1d(HIDDEN, momentum=0.03),
            nn.ReLU(),
        )
        fine = [nn.Sequential(convolution(64, 32, size=1), Bands(32 * 2 * 12)) for _ in range(3)]
        self.bands = nn.ModuleList([*fine, Bands(128 * 6)])
        self.whole = nn.Linear(HIDDEN, WHOLE_PARTS * FEATURES, bias=False)
        self.centred = nn.BatchNorm1d(PARTS * FEATURES, momentum=0.03, affine=False)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """From (n, *INPUT): (n, PARTS, FEATURES), and the last hidden layer."""
        whole_walk, poses = planes.split([HARMONIC_PLANES + 1, POSES], dim=1)
        harmonics = self.harmonics(_folded(whole_walk, channels=HARMONIC_PLANES + 1, block=2))
        each_pose = self.poses(_folded(poses, channels=1, block=4))
        poses = _over_the_cycle(each_pose)
        motion = _over_the_cycle(self.motion(each_pose))
        merged = self.merged(torch.cat([harmonics, poses], dim=1))
        deep = self.deep(self.shrunk(merged) + self.moving(motion))
        hidden = self.hidden(deep)

        maps = harmonics, poses, merged, deep
        parts = [bands(each) for bands, each in zip(self.bands, maps, strict=True)]
        parts.append(self.whole(hidden))
        centred = self.centred(torch.cat(parts, dim=1).float())
        return centred.reshape(-1, PARTS, FEATURES), hidden.float()


class Judge(nn.Module):
    """Gives each part's trust and the walk's conditions, from the encoder's outputs."""

    def __init__(self, width: int = 160) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout(0.15),
            nn.Linear(PARTS * FEATURES + HIDDEN, width),
            nn.GELU("tanh"),
            nn.Linear(width, width),
            nn.GELU("tanh"),
        )
        self.trust = nn.Linear(width, PARTS)
        self.conditions = nn.Linear(width, FEATURES + 1)
        nn.init.ones_(self.trust.bias)

    def forward(self, parts: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """(n, PARTS) from 0 to 1, and (n, FEATURES + 1)."""
        seen = self.layers(torch.cat([0.5 * parts.flatten(1), hidden], dim=1))
        return self.trust(seen).sigmoid(), 0.3 * self.conditions(seen)


class GaitNetwork(nn.Module):
    """The network that gaitpipe runs. Its output is laid out as `models.comparison` says."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.judge = Judge()
        self.register_buffer("centre", torch.zeros(PARTS, 1, FEATURES))
        self.register_buffer("whitening", torch.eye(FEATURES).repeat(PARTS, 1, 1))
        # The judge says nothing of the spread. A calibration sets that, and may shift the rest.
        self.register_buffer("judged", (torch.arange(FEATURES + 1) != SPREAD).float())
        self.register_buffer("shifts", torch.zeros(FEATURES + 1))

    def forward(self, planes: Tensor) -> Tensor:
        """From (n, *INPUT): (n, PARTS + 1, FEATURES + 1)."""
        parts, hidden = self.encoder(planes)
        trust, conditions = self.judge(parts, hidden)
        trusted_parts = torch.cat([self.whitened(parts), trust.reshape(-1, PARTS, 1)], dim=2)
        conditions = conditions * self.judged + self.shifts
        return torch.cat([trusted_parts, conditions.reshape(-1, 1, FEATURES + 1)], dim=1)

    def whitened(self, parts: Tensor) -> Tensor:
        return ((parts.transpose(0, 1) - self.centre) @ self.whitening).transpose(0, 1)

    @torch.no_grad()
    def fit_whitening(self, parts: Tensor, ridge: float = 0.5) -> None:
        """Even out the directions in which (n, PARTS, FEATURES) vary, lest a few of them decide."""
        self.centre.copy_(parts.mean(dim=0)[:, None])
        centred = parts.transpose(0, 1) - self.centre
        variances, directions = torch.linalg.eigh(centred.mT @ centred)
        spreads = (1 + variances / ridge / variances.mean(dim=1, keepdim=True)).sqrt()
        self.whitening.copy_(directions / spreads[:, None])


def ranking_loss(parts: Tensor, pairs: Tensor) -> Tensor:
    """InfoNCE: a person's walks should be nearer to each other than to others' in their group.

    Each part has a loss of its own, so that a coat spoils only some.

    Args:
        parts: (groups, people, walks, PARTS, FEATURES).
        pairs: (groups, people, walks, walks), how much each pair of a person's walks counts.
    """
    _, people, walks = parts.shape[:3]
    unit = functional.normalize(parts, dim=-1).permute(3, 0, 1, 2, 4)
    everyone = unit.flatten(2, 3)
    person = torch.arange(people * walks, device=parts.device) // walks
    are_strangers = person != person[:, None]
    likeness = everyone / _TEMPERATURE @ everyone.mT
    rivals = (likeness.exp() * are_strangers).sum(dim=-1).log()
    own_likeness = unit / _TEMPERATURE @ unit.mT
    losses = functional.softplus(rivals.unflatten(-1, (people, walks, 1)) - own_likeness)
    weights = [_SOURCE_WEIGHTS[source] / BANDS for source in SOURCES for _ in range(BANDS)]
    weights += [_WHOLE_WEIGHT / WHOLE_PARTS] * WHOLE_PARTS
    return (losses * pairs).flatten(1).sum(dim=1) @ parts.new_tensor(weights) / pairs.sum()


def _over_the_cycle(maps: Tensor) -> Tensor:
    """The maximum and the mean over each walk's poses, side by side."""
    channels, rows, columns = map(int, maps.shape[1:])
    by_pose = maps.permute(0, 2, 3, 1).reshape(-1, POSES, rows * columns, channels)
    cycle = by_pose.permute(0, 3, 1, 2)
    pooled = [pool(cycle, (POSES, 1)) for pool in (functional.max_pool2d, functional.avg_pool2d)]
    pixels = torch.cat(pooled, dim=1).permute(0, 2, 3, 1)
    return pixels.reshape(-1, rows, columns, 2 * channels).permute(0, 3, 1, 2)


def _folded(pictures: Tensor, *, channels: int, block: int) -> Tensor:
    """As `pixel_unshuffle`, but straight into channels-last order, which convolves fastest."""
    rows, columns = PICTURE[0] // block, PICTURE[1] // block
    blocks = pictures.reshape(-1, channels, rows, block, columns, block).permute(0, 2, 4, 1, 3, 5)
    return blocks.reshape(-1, rows, columns, channels * block**2).permute(0, 3, 1, 2)
