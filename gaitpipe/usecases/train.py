"""Go on training the network in use with labelled walks."""

import hashlib
import shutil
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..batch import Inputs, Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..evaluation.extraction import Extraction
from ..evaluation.protocol import NamedClip
from ..finetuning.example import Example
from ..finetuning.held_out import People, Trial, calibration_shifts, shifted
from ..identification.evidence import evidence_of
from ..methods.own_network import use_network
from ..output.destinations import check_output_file
from ..output.files import make_folder, writing
from ..progress import Notice
from ..stages.templates.embedding import believable_period, weights_in_use
from ..stages.walk import Walk
from .galleries import damage_notice

_STEPS_A_PERSON = 20
"""With many more, the network learns its people by heart, and takes others for each other."""
_FEWEST_PEOPLE = 3
"""To train on, and to hold out."""


@dataclass(frozen=True)
class Training:
    trained_on: list[str]
    held_out: list[str]
    before: Trial
    after: Trial


def train(
    inputs: Inputs,
    out: Path,
    runner: Runner,
    *,
    steps: int | None = None,
    held_out: int | None = None,
    name_from: str | None = None,
) -> Iterator[Training | Notice]:
    """Yield a warning for each clip and person left out, then the result. See `gaitpipe.train`."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise GaitpipeError(
            "Training needs PyTorch and ONNX: pip install 'gaitpipe[train]'", "no_pytorch"
        )
    from ..finetuning.tuning import Tuning

    if steps is not None and steps < 1:
        raise GaitpipeError(f"Training takes at least one step, not {steps}.", "bad_steps")
    check_output_file(out, ".onnx")
    tuning = Tuning(weights_in_use())
    people = yield from _walks_by_person(inputs, runner, name_from)
    taught, tested = _split(list(people), held_out)
    steps = steps or _STEPS_A_PERSON * len(taught)

    before = _evidence(people, tested, runner)
    examples = [[_example(walk) for walk in people[name]] for name in taught]
    checkpoint = out.with_name(f".{out.name}.training") / f"{_fingerprint(examples, steps)}.pt"
    make_folder(checkpoint.parent)
    label = "Resuming" if checkpoint.exists() else "Training"
    step_numbers = tuning.run(examples, checkpoint, steps)
    # The first step's number tells how far an earlier run had come.
    done = next(step_numbers, steps)
    for _ in runner.progress(step_numbers, label, steps - done):
        pass

    with writing(out) as draft:
        tuning.save(draft)
        with use_network(draft):
            after = _evidence(people, tested, runner)
        shifts = calibration_shifts(before, after)
        tuning.shift(shifts)
        tuning.save(draft)
    shutil.rmtree(checkpoint.parent)
    result = Training(taught, tested, Trial.of(before), Trial.of(shifted(after, shifts)))
    if result.after.rank1 < result.before.rank1 or result.after.accepted < result.before.accepted:
        yield Notice(
            "no_gain", f"{out} does worse on the held-out people. Evaluate it before you use it."
        )
    yield result


def _evidence(people: dict[str, list[Walk]], names: list[str], runner: Runner) -> People:
    """The named people's walks, as the network in use sees them."""
    return {
        name: [evidence_of(walk) for walk in people[name]]
        for name in runner.progress(names, "Testing", len(names))
    }


def _example(walk: Walk) -> Example:
    return Example(walk.silhouettes, walk.phase, believable_period(walk))


def _walks_by_person(
    inputs: Inputs, runner: Runner, name_from: str | None
) -> Generator[Notice, None, dict[str, list[Walk]]]:
    """The walks of everyone who has two or more. A copy of a walk counts once."""
    labelled = label_clips(runner.clips(inputs), name_from=name_from)
    yield from (each.reason.about(each.clip.path) for each in labelled if each.reason)
    named = [NamedClip(each.clip, each.name) for each in labelled if each.name]
    found = Extraction([each.clip for each in named], runner)
    yield from (reason.about(clip.path) for clip, reason in found.failures.items())
    for source, damage in found.damage.items():
        yield from damage_notice(source, damage)
    found.join_copies(named)

    people: dict[str, list[Walk]] = {each.name: [] for each in named}
    owners: dict[object, str] = {}
    for each in named:
        clip = each.clip
        content = found.contents[clip]
        if clip in found.accompanied:
            yield Notice(
                "accompanied", f"{clip.path} is left out, since two people walk in it at once."
            )
            continue
        for span, walk in zip(content.walks, found.walks(clip), strict=True):
            key = (content.digest, span)
            if key not in owners:
                owners[key] = each.name
                people[each.name].append(walk)
            elif owners[key] != each.name:
                message = (
                    f"{clip.path} holds a walk that {owners[key]!r} has too. Remove one of the two."
                )
                raise GaitpipeError(message, "copied_walk")
    for name in [name for name, walks in people.items() if len(walks) < 2]:
        yield Notice(
            "too_few_walks", f"{name!r} is left out, since training needs two walks of a person."
        )
        del people[name]
    return people


def _split(names: list[str], held_out: int | None) -> tuple[list[str], list[str]]:
    """Those to train on, and those to hold out.

    The choice is as fair as chance, but the same in every run.
    """
    if held_out is None:
        held_out = max(_FEWEST_PEOPLE, len(names) // 5)
    if min(held_out, len(names) - held_out) < _FEWEST_PEOPLE:
        raise GaitpipeError(
            f"Training needs {_FEWEST_PEOPLE} people to learn from and {_FEWEST_PEOPLE} "
            "to hold out, each with two walks or more. "
            f"There are {len(names)}, of whom {held_out} would be held out.",
            "too_few_people",
        )
    names = sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())
    return sorted(names[held_out:]), sorted(names[:held_out])


def _fingerprint(people: list[list[Example]], steps: int) -> str:
    """A run resumes only from the same network, with the same walks and length."""
    digest = hashlib.sha256(
        repr((weights_in_use(), steps, [len(each) for each in people])).encode()
    )
    for walks in people:
        for walk in walks:
            digest.update(walk.silhouettes.tobytes())
    return digest.hexdigest()[:12]
