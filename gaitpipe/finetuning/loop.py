"""The one optimisation loop, with checkpoints, and the way from a network to an ONNX file."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
import torch
from numpy.random import Generator
from torch import Tensor, nn

DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
CHECKPOINT_STEPS = 100

_WARM_UP, _COOL_DOWN = 0.03, 0.7
"""The shares of a run over which the learning rate rises from nothing, and falls to nothing."""


def precision() -> torch.dtype:
    """bfloat16 is twice as fast on hardware that has it, and many times slower if emulated."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = DEVICE.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fast_arithmetic() -> torch.autocast:
    return torch.autocast(DEVICE.type, precision(), enabled=precision() != torch.float32)


def optimise(
    model: nn.Module,
    loss_of_a_batch: Callable[[Generator], Tensor],
    checkpoint: Path,
    *,
    steps: int,
    rate: float,
    decay: float = 0.05,
    seed: int = 0,
) -> Iterator[tuple[int, float]]:
    """Train from the `checkpoint`, if there is one. Yield each step's number and loss."""
    model.to(DEVICE, memory_format=torch.channels_last)
    kernels = [layer.weight for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    others = [each for each in model.parameters() if all(each is not kernel for kernel in kernels)]
    # Muon learns in fewer steps than AdamW. It takes only matrices, so each kernel is seen as one.
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    optimisers = [torch.optim.AdamW(others, rate, weight_decay=decay, fused=True)]
    if matrices:
        optimisers.append(torch.optim.Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw"))
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, DEVICE)
        for part, state in zip((model, *optimisers), states, strict=True):
            part.load_state_dict(state)

    for step in range(done + 1, steps + 1):
        model.zero_grad()
        # Each step has its own generator, so a resumed run gets an unbroken run's batches.
        loss = loss_of_a_batch(np.random.default_rng([seed, step, 1]))
        loss.backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = _as_matrix(kernel.grad)
        warming = step / (_WARM_UP * steps)
        cooling = (steps + 1 - step) / (_COOL_DOWN * steps)
        share = min(warming, 1, cooling)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save([step, *(part.state_dict() for part in (model, *optimisers))], partial)
            partial.replace(checkpoint)
        yield step, loss.item()


def export(model: nn.Module, shape: tuple[int, ...], file: Path, *, folded: bool = False) -> None:
    """Write the model as ONNX.

    Training can go on from the file, unless normalisations are `folded` into the convolutions.
    """
    model.to("cpu", memory_format=torch.contiguous_format).eval()
    # Every size is stated, since OpenCV 4 can't load a network with an open one.
    # Wider inputs still run.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.zeros(1, *shape),),
            file,
            input_names=["planes"],
            opset_version=17,
            dynamo=False,
            do_constant_folding=folded,
        )


def load(model: nn.Module, file: Path | BinaryIO) -> None:
    """Give `model` the weights of a file that `export` wrote."""
    graph = onnx.load(file).graph
    weights = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
    }
    # Equal weights are stored once.
    weights |= {
        node.output[0]: weights[node.input[0]]
        for node in graph.node
        if node.op_type == "Identity" and node.input[0] in weights
    }
    counters = {
        name: value for name, value in model.state_dict().items() if not value.is_floating_point()
    }
    model.load_state_dict(weights | counters)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
