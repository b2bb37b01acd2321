"""What both training scripts need: settings, the optimisation loop with checkpoints, and export."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
CHECKPOINT_STEPS = 250
_FIXED = ("samples", "steps", "seed")
"""The settings that a run can't change when it resumes."""


def parser(description: str | None, *, samples: int, steps: int) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("run", type=Path, help="a folder for the settings, checkpoint, log and network.onnx")
    options.add_argument("--data", type=Path, required=True, help="a folder that keeps the rendered data")
    options.add_argument("--samples", type=int, default=samples)
    options.add_argument("--steps", type=int, default=steps)
    options.add_argument("--jobs", type=int, default=2)
    options.add_argument("--seed", type=int, default=0)
    return options


def begin(arguments: argparse.Namespace) -> None:
    """Record the run's settings, or check that they are those of the run that is being resumed."""
    path, settings = arguments.run / "settings.json", {name: getattr(arguments, name) for name in _FIXED}
    if path.exists() and json.loads(path.read_text()) != settings:
        raise SystemExit(f"{path} holds other settings. Give those to resume that run, or name a new folder.")
    arguments.run.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(arguments.jobs)


def precision() -> torch.dtype:
    """bfloat16 trains twice as fast where the hardware has it, and many times slower where it is emulated."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = DEVICE.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def convolution(inputs: int, outputs: int, *, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(True),
    )


def optimise(
    model: nn.Module,
    loss_of_a_batch: Callable[[Generator], Tensor],
    arguments: argparse.Namespace,
    *,
    rate: float,
    scores: Callable[[], dict[str, float]] = dict,
) -> None:
    """Train from the run's checkpoint, if it has one. Each checkpoint logs the loss and `scores`."""
    model.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=arguments.steps, pct_start=0.06, anneal_strategy="linear"
    )
    path, stateful = arguments.run / "checkpoint.pt", (model, optimiser, schedule)
    if path.exists():
        for part, state in zip(stateful, torch.load(path, DEVICE), strict=True):
            part.load_state_dict(state)

    dtype, started, losses = precision(), time.process_time(), []
    for step in range(schedule.last_epoch + 1, arguments.steps + 1):
        model.train()
        with torch.autocast(DEVICE.type, dtype, enabled=dtype != torch.float32):
            # Each step has its own generator, so a resumed run sees the batches that an unbroken one would.
            loss = loss_of_a_batch(np.random.default_rng([arguments.seed, step, 1]))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % CHECKPOINT_STEPS == 0 or step == arguments.steps:
            torch.save([part.state_dict() for part in stateful], path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
            model.eval()
            progress = {"step": step, "cpu seconds": round(time.process_time() - started)}
            line = json.dumps(progress | {"loss": round(np.mean(losses), 4)} | scores())
            with (arguments.run / "log.jsonl").open("a") as log:
                print(line, file=log)
            print(line, flush=True)
            losses.clear()


def export(model: nn.Module, shape: tuple[int, ...], run: Path) -> None:
    model.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    # Every size is stated, since OpenCV 4 can't load a network with an open one. Wider inputs still run.
    torch.onnx.export(
        model,
        (torch.zeros(1, *shape),),
        run / "network.onnx",
        input_names=["planes"],
        opset_version=17,
        dynamo=False,
    )
