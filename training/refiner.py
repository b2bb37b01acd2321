"""Train the mask refiner: python -m training.refiner RUN --data FOLDER"""

from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.finetuning.loop import DEVICE, export, fast_arithmetic
from gaitpipe.finetuning.network import convolution
from gaitpipe.stages.arrays import Gray
from gaitpipe.stages.chroma import Chroma
from gaitpipe.stages.geometry import halve
from gaitpipe.stages.segment.refiner import CROP_SIZE, WIDTH_STEP, Crop, refiner_input

from .common import begin, parser, train
from .refiner_data import BACKGROUND, PICTURE, TRUTH, render_crop
from .samples import Samples

BATCH = 32
BLOCK = 4
"""The side, in pixels, of the blocks that the network works on."""
MISS_WEIGHT = 1.5
"""A missed pixel of a body, such as a hand, costs a match more than a pixel too many."""
SMALL_ERROR = 0.05
"""About the mean error of an ordinary crop."""
KERNEL_SPREAD = 0.06
"""About where training leaves the weights of a kernel that a normalisation follows."""


class Refiner(nn.Module):
    """A U-Net that gives three logits for each pixel: body, body touching another, and companion.

    It works on blocks of pixels, stacked as channels, since finer layers would take most of its
    time.
    """

    def __init__(self) -> None:
        super().__init__()
        blocks = nn.Sequential(
            nn.Conv2d(4, 32, kernel_size=BLOCK, stride=BLOCK, bias=False),
            nn.BatchNorm2d(32),
            nn.ReLU(inplace=True),
        )
        middle = nn.Sequential(convolution(32, 48, stride=2), convolution(48, 48))
        coarse = nn.Sequential(
            convolution(48, 64, stride=2), convolution(64, 64), convolution(64, 64)
        )
        self.down = nn.ModuleList([blocks, middle, coarse])
        stages = ((64, 48), (48, 32))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for wide, narrow in stages)
        self.up = nn.ModuleList(convolution(narrow, narrow) for _, narrow in stages)
        self.pixels = nn.Sequential(nn.Conv2d(32, 3 * BLOCK**2, 1), nn.PixelShuffle(BLOCK))

    def forward(self, planes: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            planes = layer(planes)
            skips.append(planes)
        for narrow, layer, skip in zip(self.narrow, self.up, reversed(skips[:-1]), strict=True):
            enlarged = functional.interpolate(narrow(planes), scale_factor=2.0)
            planes = layer(enlarged + skip)
        logits: Tensor = self.pixels(planes)
        return logits


@torch.no_grad()
def go_on_from(model: Refiner, file: Path, planes: Tensor) -> None:
    """Give `model` the weights of a shipped refiner. Channels that the file lacks start at zero.

    The file's batch normalisations are folded into its convolutions. So each of the model's is
    set to undo its own normalising of the batch of `planes`, and to add the convolution's bias.
    The file lists its layers in the order in which they run, so hooks set them as the model runs.
    """
    graph = onnx.load(file).graph
    weights = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
    }
    stored = (node.input[1:] for node in graph.node if node.op_type == "Conv")
    biases = []

    def load(layer: nn.Module, _: object) -> None:
        assert isinstance(layer, nn.Conv2d)
        kernel, bias = (weights[name] for name in next(stored))
        outputs, inputs = kernel.shape[:2]
        layer.weight.zero_()
        layer.weight[:outputs, :inputs] = kernel
        if layer.bias is None:
            biases.append(bias)
        else:
            layer.bias.zero_()
            layer.bias[:outputs] = bias

    def unfold(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        assert isinstance(layer, nn.BatchNorm2d)
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        layer.weight.copy_((variance + layer.eps).sqrt())
        layer.bias.copy_(mean + biases.pop())

    kernels = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
    hooks = [layer.register_forward_pre_hook(load) for layer in kernels]
    hooks += [layer.register_forward_pre_hook(unfold) for layer in norms]
    model(planes)
    for hook in hooks:
        hook.remove()
    # A normalised kernel's scale changes nothing but how fast it learns.
    for layer in kernels:
        if layer.bias is None:
            spread = layer.weight.square().mean((1, 2, 3), keepdim=True).sqrt()
            layer.weight *= KERNEL_SPREAD / spread.clamp(min=1e-6)


def draw_batch(crops: Samples, rng: Generator, count: int = BATCH) -> tuple[Tensor, Tensor]:
    """The network's input and the truth for some random crops, half of them mirrored."""
    batch = np.stack([crops[index] for index in rng.integers(len(crops), size=count)])
    batch[::2] = batch[::2, ..., ::-1]
    # A tracked walker's crop is only as wide as they need.
    margin = rng.choice([0, 0, WIDTH_STEP // 2, WIDTH_STEP // 2, WIDTH_STEP])
    batch = batch[..., margin : CROP_SIZE[0] - margin]
    planes = [refiner_input(_crop(each[PICTURE]), _crop(each[BACKGROUND])) for each in batch]
    return torch.from_numpy(np.stack(planes)), torch.from_numpy(batch[:, TRUTH]) / 255


def _crop(planes: Gray) -> Crop:
    return Crop(planes[0], Chroma(halve(planes[1]), halve(planes[2])))


def loss_of(logits: Tensor, truth: Tensor) -> Tensor:
    """The mean, over the crops, of the logarithm of each one's cross-entropy.

    With the logarithm, a crop counts for more the better it is done already. Otherwise crops that
    can only be guessed at would cost ordinary ones their fine detail.
    """
    body, touching, companion = logits.unbind(1)
    true_body, true_touching, true_companion = truth.unbind(1)
    error = partial(functional.binary_cross_entropy_with_logits, reduction="none")
    errors = error(body, true_body, pos_weight=body.new_tensor(MISS_WEIGHT))
    errors = errors + 0.2 * error(touching, true_touching, weight=true_body)
    errors = errors + 0.1 * error(companion, true_companion)
    return torch.log1p(errors.mean((1, 2)) / SMALL_ERROR).mean()


def main() -> None:
    options = parser(__doc__, samples=60_000, steps=45_000)
    options.add_argument("--start", type=Path, help="a refiner.onnx to go on from")
    options.add_argument("--rate", type=float, default=4e-3, help="the highest learning rate")
    arguments = options.parse_args()
    begin(arguments)
    crops = Samples(
        render_crop,
        arguments.data,
        count=arguments.samples,
        seed=arguments.seed,
        jobs=arguments.jobs,
    )
    model = Refiner()
    if arguments.start:
        planes, _ = draw_batch(crops, np.random.default_rng(arguments.seed), 16 * BATCH)
        go_on_from(model, arguments.start, planes)

    def loss(rng: Generator) -> Tensor:
        planes, truth = (each.to(DEVICE) for each in draw_batch(crops, rng))
        with fast_arithmetic():
            logits = model(planes.contiguous(memory_format=torch.channels_last))
        return loss_of(logits.float(), truth)

    train(
        model, loss, arguments.run, steps=arguments.steps, rate=arguments.rate, seed=arguments.seed
    )
    file = arguments.run / "network.onnx"
    export(nn.Sequential(model, nn.Sigmoid()), (4, *CROP_SIZE[::-1]), file, folded=True)


if __name__ == "__main__":
    main()
