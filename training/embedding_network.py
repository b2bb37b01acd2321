"""The embedding's network."""

import torch
from torch import Tensor, nn

from gaitpipe.stages.templates.embedding import FEATURES, HARMONIC_PLANES, PICTURE, POSES

from .common import convolution

ROWS = 8
HIDDEN = 320
WHOLE_PARTS = 4
PARTS = (WHOLE_PARTS, ROWS, 3 * ROWS, ROWS)
"""How many describe the whole walker, and how many bands come from the last map, from three early maps and
from the mean silhouette. Early maps carry over to real people best: they have learnt less of the renderer."""


class RowParts(nn.Module):
    """Cuts a map into `ROWS` level bands, and describes each with a linear layer of its own."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.weights = nn.Parameter(torch.randn(ROWS, size, FEATURES) / size**0.5)
        self.norm = nn.BatchNorm1d(ROWS * FEATURES, affine=False)

    def forward(self, maps: Tensor) -> Tensor:
        bands = maps.permute(0, 2, 3, 1).reshape(-1, ROWS, self.size).transpose(0, 1)
        parts: Tensor = self.norm((bands @ self.weights).transpose(0, 1).reshape(-1, ROWS * FEATURES).float())
        return parts


class Encoder(nn.Module):
    """Maps are flattened, never pooled over places: in aligned silhouettes, a feature's place is its meaning.

    Blocks of pixels are folded into channels first, since convolutions over few channels are slow on a CPU.
    """

    def __init__(self) -> None:
        super().__init__()
        self.planes = nn.Sequential(convolution(4 * (HARMONIC_PLANES + 1), 32), convolution(32, 64, stride=2))
        self.pose = nn.Sequential(convolution(16, 32), convolution(32, 32))
        self.merge = nn.Sequential(convolution(128, 64, size=1), convolution(64, 64))
        self.deep = nn.Sequential(convolution(64, 128, stride=2), convolution(128, 128))
        self.hidden = nn.Sequential(
            convolution(128, 40, size=1),
            nn.Flatten(),
            nn.Linear(40 * 8 * 6, HIDDEN, bias=False),
            nn.BatchNorm1d(HIDDEN),
            nn.ReLU(),
        )
        size = WHOLE_PARTS * FEATURES
        self.whole = nn.Sequential(nn.Linear(HIDDEN, size, bias=False), nn.BatchNorm1d(size, affine=False))
        self.rows = RowParts(128 * 6)
        self.local = nn.ModuleList(
            nn.Sequential(convolution(64, 32, size=1), RowParts(32 * 2 * 12)) for _ in range(3)
        )
        self.outline = RowParts(8 * 48)

    def forward(self, planes: Tensor, poses: Tensor) -> tuple[Tensor, Tensor]:
        """From (n, 8, 64, 48) and (n, POSES, 64, 48): (n, parts, FEATURES), and the hidden layer."""
        each = self.pose(_folded(poses, channels=1, block=4))
        each = each.permute(0, 2, 3, 1).reshape(-1, POSES, 16, 12, 32)
        of_poses = torch.cat([each.amax(dim=1), each.mean(dim=1)], dim=-1).permute(0, 3, 1, 2)
        of_planes = self.planes(_folded(planes, channels=HARMONIC_PLANES + 1, block=2))
        shallow = self.merge(torch.cat([of_planes, of_poses], dim=1))
        deep = self.deep(shallow)
        hidden = self.hidden(deep)
        local = [head(maps) for head, maps in zip(self.local, (shallow, of_planes, of_poses), strict=True)]
        parts = [self.whole(hidden).float(), self.rows(deep), *local, self.outline(planes[:, :1])]
        return torch.cat(parts, dim=1).reshape(-1, sum(PARTS), FEATURES), hidden


class Shipped(nn.Module):
    """The encoder with the one input and one output that gaitpipe runs."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, stack: Tensor) -> Tensor:
        parts: Tensor = self.encoder(*stack.split([HARMONIC_PLANES + 1, POSES], dim=1))[0]
        return parts


def _folded(pictures: Tensor, *, channels: int, block: int) -> Tensor:
    """As `pixel_unshuffle`, but straight into the channels-last order that convolutions are fastest in."""
    rows, columns = PICTURE[0] // block, PICTURE[1] // block
    blocks = pictures.reshape(-1, channels, rows, block, columns, block).permute(0, 2, 4, 1, 3, 5)
    return blocks.reshape(-1, rows, columns, channels * block**2).permute(0, 3, 1, 2)
