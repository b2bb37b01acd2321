"""Train the mask refiner: python -m training.refiner stages/weights/refiner.onnx --data crops.npy"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.stages.segment.refiner import CROP_SIZE, refiner_input

from .common import convolution, export, optimise, options, rendered
from .refiner_data import render_crop

BATCH = 32


class Refiner(nn.Module):
    """A U-Net that works at half size and below. It gives two logits: body, and body touching another."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                convolution(3, 16, stride=2, size=5),
                nn.Sequential(convolution(16, 32, stride=2), convolution(32, 32)),
                nn.Sequential(convolution(32, 48, stride=2), convolution(48, 48)),
                nn.Sequential(convolution(48, 64, stride=2), convolution(64, 64), convolution(64, 64)),
            ]
        )
        stages = ((64, 48), (48, 32), (32, 16))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for wide, narrow in stages)
        self.up = nn.ModuleList(convolution(narrow, narrow) for _, narrow in stages)
        self.pixels = nn.ConvTranspose2d(16, 2, 2, stride=2)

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
    arguments = options(__doc__, samples=100_000, steps=36_000)
    crops, rng, model = rendered(render_crop, arguments), np.random.default_rng(arguments.seed), Refiner()

    def loss() -> Tensor:
        batch = crops[rng.integers(len(crops), size=BATCH)]
        batch[::2] = batch[::2, ..., ::-1]
        planes = torch.from_numpy(refiner_input(batch[:, 0], batch[:, 1]))
        body, touching = model(planes.contiguous(memory_format=torch.channels_last)).float().unbind(1)
        true_body, true_touching = (torch.from_numpy(batch[:, 2:]) / 255).unbind(1)
        touching_loss = functional.binary_cross_entropy_with_logits(touching, true_touching, true_body)
        return functional.binary_cross_entropy_with_logits(body, true_body) + 0.2 * touching_loss

    optimise(model, loss, steps=arguments.steps, rate=5e-3)
    export(nn.Sequential(model, nn.Sigmoid()), (3, *CROP_SIZE[::-1]), arguments.out)


if __name__ == "__main__":
    main()
