"""What both training scripts need: settings, and a log of the optimisation."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from gaitpipe.finetuning.loop import CHECKPOINT_STEPS, optimise

_FIXED = ("samples", "steps", "seed")
"""The settings that a run can't change when it resumes."""


def parser(description: str | None, *, samples: int, steps: int) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument(
        "run", type=Path, help="a folder for the settings, checkpoint, log and network.onnx"
    )
    options.add_argument(
        "--data", type=Path, required=True, help="a folder that keeps the rendered data"
    )
    options.add_argument("--samples", type=int, default=samples)
    options.add_argument("--steps", type=int, default=steps)
    options.add_argument("--jobs", type=int, default=2)
    options.add_argument("--seed", type=int, default=0)
    return options


def begin(arguments: argparse.Namespace) -> None:
    """Record the run's settings, or check that they are those of the run that is being resumed."""
    path = arguments.run / "settings.json"
    settings = {name: getattr(arguments, name) for name in _FIXED}
    if path.exists() and json.loads(path.read_text()) != settings:
        raise SystemExit(
            f"{path} holds other settings. Give those to resume that run, or name a new folder."
        )
    arguments.run.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(arguments.jobs)


def train(
    model: nn.Module, loss_of_a_batch: Callable[[Generator], Tensor], run: Path, **options: Any
) -> None:
    """Train from the checkpoint in `run`, if there is one. The `options` go to `optimise`."""
    run.mkdir(exist_ok=True)
    started = time.process_time()
    losses = []
    for step, loss in optimise(model, loss_of_a_batch, run / "checkpoint.pt", **options):
        losses.append(loss)
        if step % CHECKPOINT_STEPS == 0:
            seconds = round(time.process_time() - started)
            mean_loss = round(np.mean(losses), 4)
            line = json.dumps({"step": step, "cpu seconds": seconds, "loss": mean_loss})
            with (run / "log.jsonl").open("a") as log:
                print(line, file=log)
            print(line, flush=True)
            losses.clear()
