"""Train the mask refiner: python -m training.refiner RUN --data FOLDER"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.learning.loop import DEVICE, export, fast_arithmetic
from gaitpipe.learning.network import convolution
from gaitpipe.stages.segment.refiner import CROP_SIZE, refiner_input

from .common import begin, parser, train
from .refiner_data import render_crop
from .samples import Samples

BATCH = 32
BLOCK = 4


class Refiner(nn.Module):
    """A U-Net that gives two logits for each pixel: body, and body touching another.

    It works on blocks of pixels, stacked as channels, since finer layers would take most of its time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(nn.Conv2d(3, 32, BLOCK, BLOCK, bias=False), nn.BatchNorm2d(32), nn.ReLU(True)),
                nn.Sequential(convolution(32, 48, stride=2), convolution(48, 48)),
                nn.Sequential(convolution(48, 64, stride=2), convolution(64, 64), convolution(64, 64)),
            ]
        )
        stages = ((64, 48), (48, 32))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for wide, narrow in stages)
        self.up = nn.ModuleList(convolution(narrow, narrow) for _, narrow in stages)
        self.pixels = nn.Sequential(nn.Conv2d(32, 2 * BLOCK**2, 1), nn.PixelShuffle(BLOCK))

    def forward(self, planes: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            planes = layer(planes)
            skips.append(planes)
        for narrow, layer, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            planes = layer(functional.interpolate(narrow(planes), scale_factor=2.0) + skip)
        logits: Tensor = self.pixels(planes)
        return logits


def main() -> None:
    arguments = parser(__doc__, samples=70_000, steps=60_000).parse_args()
    begin(arguments)
    crops = Samples(
        render_crop, arguments.data, count=arguments.samples, seed=arguments.seed, jobs=arguments.jobs
    )
    model = Refiner()

    def loss(rng: Generator) -> Tensor:
        batch = np.stack([crops[index] for index in rng.integers(len(crops), size=BATCH)])
        batch[::2] = batch[::2, ..., ::-1]
        planes = torch.from_numpy(refiner_input(batch[:, 0], batch[:, 1])).to(DEVICE)
        with fast_arithmetic():
            body, touching = model(planes.contiguous(memory_format=torch.channels_last)).float().unbind(1)
        true_body, true_touching = (torch.from_numpy(batch[:, 2:]).to(DEVICE) / 255).unbind(1)
        touching_loss = functional.binary_cross_entropy_with_logits(touching, true_touching, true_body)
        return functional.binary_cross_entropy_with_logits(body, true_body) + 0.2 * touching_loss

    train(model, loss, arguments.run, steps=arguments.steps, rate=5e-3, seed=arguments.seed)
    export(
        nn.Sequential(model, nn.Sigmoid()), (3, *CROP_SIZE[::-1]), arguments.run / "network.onnx", folded=True
    )


if __name__ == "__main__":
    main()
