"""The training scripts' data can be rendered without PyTorch, and is fixed by its seed."""

import numpy as np

from gaitpipe.stages.segment.refiner import CROP_SIZE
from training.embedding_data import LEVELS, render_person
from training.refiner_data import render_crop


def test_crops():
    crops = np.stack([render_crop((0, index)) for index in range(40)])
    assert crops.shape[2:] == CROP_SIZE[::-1]
    assert np.array_equal(crops[7], render_crop((0, 7)))
    assert 0.08 < crops[:, 2].mean() / 255 < 0.3
    assert 0 < crops[:, 3].any(axis=(1, 2)).mean() < 0.4


def test_walks():
    record = render_person((0, 0))
    assert record.tobytes() == render_person((0, 0)).tobytes()
    assert 0.1 < record["planes"][:, 0].mean() / LEVELS < 0.4
    assert np.all((record["periods"] > 0.7) & (record["periods"] < 1.8))
