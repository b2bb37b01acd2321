"""Which of a sample's numbers each of the voting networks sees."""

import numpy as np

from .base import flatten
from .linear import fit_pca
from .recognizer import Array

HEIGHT = "H"
"""The variable that describes the whole body, and is the root of every network."""

Features = dict[str, dict[str, Array]]
"""Each region's variables by name, each (n,)."""


class BodyRegions:
    """Reads ellipse samples: a row for each key pose, of five numbers a region and then H."""

    NAMES = ("head", "front torso", "back torso", "front thigh", "back thigh", "front calf", "back calf")
    VARIABLES = tuple(f"{feature}{pose}" for pose in "12" for feature in "XYLAN")
    SHAPE = (2, 36)

    def __call__(self, X: Array) -> Features:
        poses = X.reshape(-1, *self.SHAPE)
        single_support_height = poses[:, 1, -1]
        blocks = np.split(poses[:, :, :-1], len(self.NAMES), axis=2)
        return {
            name: {HEIGHT: single_support_height} | dict(zip(self.VARIABLES, flatten(block).T, strict=True))
            for name, block in zip(self.NAMES, blocks, strict=True)
        }


class Bands:
    """Cuts any other flattened sample into seven runs, which for an image are bands from top to bottom.

    A band's variables are its leading principal components, and H is the sample's mean. A band that is
    the same in all the training samples `X` has nothing to vote on, and is left out.
    """

    COUNT = 7
    COMPONENTS = 10

    def __init__(self, X: Array) -> None:
        self.pcas = {
            number: fit_pca(band, self.COMPONENTS)
            for number, band in enumerate(np.array_split(X, self.COUNT, axis=1))
            if (band != band[0]).any()
        }

    def __call__(self, X: Array) -> Features:
        bands = np.array_split(X, self.COUNT, axis=1)
        return {
            f"band {number + 1}": {HEIGHT: X.mean(axis=1)}
            | {f"PC{axis + 1}": values for axis, values in enumerate(pca.transform(bands[number]).T)}
            for number, pca in self.pcas.items()
        }
