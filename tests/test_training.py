"""The scripts that make the shipped networks and their calibration."""

import numpy as np
import pytest

from gaitpipe.models import fusion
from gaitpipe.models.calibration import Calibration
from gaitpipe.simulator import Person
from gaitpipe.simulator.skeleton import RIGHT, UP, Bone, jointed, rotation
from tests.filming import rendered_walk
from training import calibration
from training.people.anny_shapes import BONES
from training.people.meshes import Mesh
from training.trials.cases import Take, Trial


def test_the_calibration_is_drawn_from_a_start_that_names_strangers_to_one_that_does_not(
    monkeypatch,
):
    def take(who, number):
        return Take(f"walker-{who}", str(number), rendered_walk(who, number))

    enrolled = [take(who, 0) for who in range(8)]
    probes = [take(who, 1) for who in range(24)]
    trial = Trial("synthetic", "side", "half", enrolled, probes)
    monkeypatch.setattr(calibration, "START", calibration.START | {"offset": 0.05, "spread": 0.05})

    def counts(settings):
        monkeypatch.setattr(fusion, "shipped", lambda: Calibration(**settings))
        return trial.count()

    before = counts(calibration.START)
    after = counts(calibration.choose([trial]))
    assert before["accepted"] > 3
    assert (after["accepted"], after["named"]) == (0, 8)


def test_a_mesh_follows_its_bones_and_keeps_them_joined():
    hip = np.array([0, Person.hip_height, 0.05])
    knee = np.array([0, Person.hip_height - 0.25, 0.05])
    rest = dict.fromkeys(BONES, Bone(np.zeros(3), np.eye(3)))
    rest |= {"thigh+1": Bone(hip, np.eye(3)), "shank+1": Bone(knee, np.eye(3))}
    # The one vertex lies a little below the knee, and is moved by the shank alone.
    vertices = np.array([knee - (0, 0.1, 0)])
    weights = np.zeros((1, len(BONES)))
    weights[0, BONES.index("shank+1")] = 1
    mesh = Mesh(rest, vertices, weights, faces=np.zeros((0, 3), int))
    kick = rotation(RIGHT, np.array([0, 90]))
    axes = dict.fromkeys(BONES, np.stack([np.eye(3)] * 2)) | {"thigh+1": kick}
    standing, kicking = mesh.vertices(jointed(mesh.joints, axes))[:, 0]
    assert standing == pytest.approx(knee - 0.1 * np.eye(3)[UP], abs=1e-5)
    assert np.abs(kicking) == pytest.approx([0.25, hip[UP] - 0.1, 0.05], abs=1e-5)
