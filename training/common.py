"""What both training scripts need: rendering on all cores, the optimisation loop and export."""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from gaitpipe.stages.arrays import Gray


def options(description: str | None, *, samples: int, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path, help="the ONNX file to write")
    parser.add_argument("--data", type=Path, required=True, help="a .npy file that keeps the rendered data")
    parser.add_argument("--samples", type=int, default=samples)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(arguments.jobs)
    return arguments


def rendered(render: Callable[[tuple[int, int]], Gray], arguments: argparse.Namespace) -> Gray:
    """`render((seed, index))` for each index, unless an earlier run has left the result in the data file."""
    if not arguments.data.exists():
        seeds = [(arguments.seed, index) for index in range(arguments.samples)]
        first, partial = render(seeds[0]), arguments.data.with_suffix(".partial")
        data = np.lib.format.open_memmap(partial, "w+", first.dtype, (len(seeds), *first.shape))
        with multiprocessing.get_context("spawn").Pool(arguments.jobs, cv2.setNumThreads, [1]) as pool:
            for index, sample in enumerate(pool.imap(render, seeds, chunksize=50)):
                data[index] = sample
        data.flush()
        partial.rename(arguments.data)
    stored: Gray = np.load(arguments.data, mmap_mode="r")
    return stored


def convolution(inputs: int, outputs: int, *, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(True),
    )


def optimise(model: nn.Module, loss_of_a_batch: Callable[[], Tensor], *, steps: int, rate: float) -> None:
    model.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
    )
    started, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of_a_batch()
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(
                f"step {step}  loss {np.mean(losses[-200:]):.4f}  {time.monotonic() - started:.0f} s",
                flush=True,
            )


def export(model: nn.Module, shape: tuple[int, ...], path: Path) -> None:
    model.to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    # Every size is stated, since OpenCV 4 can't load a network with an open one. Wider inputs still run.
    torch.onnx.export(
        model,
        (torch.zeros(1, *shape),),
        path,
        input_names=["planes"],
        opset_version=17,
        dynamo=False,
    )
