from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import gaitpipe
from gaitpipe.finetuning.held_out import Trial, calibration_shifts, shifted
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.models.comparison import LEVEL, SPREAD
from gaitpipe.stages.network import WEIGHTS
from tests.filming import rendered_walk
from tests.gaitpipe.networks import network

pytestmark = pytest.mark.usefixtures("quick")
needs_pytorch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


@cache
def people():
    return {
        f"walker-{who}": [rendered_walk(who, n, facing=25 * n) for n in range(3)]
        for who in range(6)
    }


def described(likeness=0):
    """With `likeness`, everyone has that much of one walk mixed in, as from a bad network."""
    common = evidence_of(rendered_walk(99)).embedding[:-1, :-1]

    def mixed(walk):
        sample = evidence_of(walk).embedding.copy()
        parts = sample[:-1, :-1] + likeness * common
        sample[:-1, :-1] = parts / np.linalg.norm(parts, axis=1, keepdims=True)
        return replace(evidence_of(walk), embedding=sample)

    return {name: [*map(mixed, walks)] for name, walks in people().items()}


def test_calibration_keeps_out_the_strangers_whom_training_made_alike():
    before, after = described(), described(likeness=2)
    shifts = calibration_shifts(before, after)
    assert Trial.of(after).strangers_accepted > 0.1
    assert shifts[LEVEL] > 0
    assert Trial.of(shifted(after, shifts)).strangers_accepted <= 0.01


def test_calibration_reins_in_a_network_that_was_too_ready_already():
    lax = described(likeness=2)
    shifts = calibration_shifts(lax, lax)
    assert shifts[LEVEL] == 0
    assert Trial.of(shifted(lax, shifts)).strangers_accepted <= 0.01


def test_calibration_never_loosens_and_is_warier_the_fewer_people_it_has():
    before, after = described(likeness=2), described()
    shifts = calibration_shifts(before, after)
    assert (shifts[LEVEL], shifts.min()) == (0, 0)
    half = (dict(list(each.items())[:3]) for each in (before, after))
    assert calibration_shifts(*half)[SPREAD] > shifts[SPREAD] > 0


def test_without_pytorch_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("gaitpipe.usecases.train.find_spec", lambda _: None)
    run = cli("train", "people", "--out", "mine.onnx")
    assert (run.status, "gaitpipe[train]" in run.err) == (2, True)


@needs_pytorch
@pytest.mark.filterwarnings("ignore:.*does worse")
def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(monkeypatch):
    monkeypatch.setattr("gaitpipe.finetuning.loop.CHECKPOINT_STEPS", 2)
    labels = []

    def stopping(items, label, total):
        labels.append(label)
        for number, item in enumerate(items):
            if (label, number) == ("Training", 1):
                raise KeyboardInterrupt
            yield item

    done = gaitpipe.train(people(), "whole.onnx", steps=4)
    assert sorted(done.trained_on + done.held_out) == sorted(people())
    with pytest.raises(KeyboardInterrupt):
        gaitpipe.train(people(), "mine.onnx", steps=4, progress=stopping)
    assert not Path("mine.onnx").exists()
    assert gaitpipe.train(people(), "mine.onnx", steps=4, progress=stopping) == done
    assert "Resuming" in labels
    assert Path("mine.onnx").read_bytes() == Path("whole.onnx").read_bytes()
    assert Path("mine.onnx").read_bytes() != (WEIGHTS / "embedding.onnx").read_bytes()
    assert not list(Path().glob(".*.training"))


@needs_pytorch
@pytest.mark.filterwarnings("ignore:second.onnx does worse")
def test_the_file_holds_the_calibration_and_can_be_trained_further(monkeypatch):
    shifts = np.float32(np.arange(33) == SPREAD)
    monkeypatch.setattr("gaitpipe.usecases.train.calibration_shifts", lambda *_: shifts)
    walk = rendered_walk(0)
    with pytest.warns(UserWarning, match="does worse"):
        done = gaitpipe.train(people(), "first.onnx", steps=1)
    with gaitpipe.use_network("first.onnx"):
        assert gaitpipe.train(people(), "second.onnx", steps=1).before == done.after
    usual = evidence_of(walk).embedding[-1, SPREAD]
    with gaitpipe.use_network("second.onnx"):
        assert evidence_of(walk).embedding[-1, SPREAD] == pytest.approx(usual + 2)


@needs_pytorch
def test_a_network_of_another_build_cannot_be_trained():
    with (
        gaitpipe.use_network(network()),
        pytest.raises(gaitpipe.GaitpipeError, match="only from the shipped"),
    ):
        gaitpipe.train(people(), "new.onnx")


@needs_pytorch
def test_copies_do_not_count_as_walks():
    walks = people()
    with (
        pytest.warns(UserWarning, match="'walker-0' is left out"),
        pytest.raises(gaitpipe.GaitpipeError, match="There are 5"),
    ):
        gaitpipe.train(walks | {"walker-0": walks["walker-0"][:1] * 2}, "mine.onnx")
    with pytest.raises(gaitpipe.GaitpipeError, match="'walker-0' has too"):
        gaitpipe.train(walks | {"other": walks["walker-0"]}, "mine.onnx")
