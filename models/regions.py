"""Which of a sample's numbers each of the voting networks sees."""

import numpy as np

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
        regions = np.split(poses[:, :, :-1], len(self.NAMES), axis=2)
        return {
            name: {
                HEIGHT: single_support_height,
                **dict(zip(self.VARIABLES, np.vstack(region.transpose(1, 2, 0)), strict=True)),
            }
            for name, region in zip(self.NAMES, regions, strict=True)
        }


class Bands:
    """Cuts any other flattened sample into seven runs, which for an image are bands from top to bottom.

    A band's variables are its leading principal components, and H is the sample's mean.
    """

    COUNT = 7
    COMPONENTS = 10

    def __init__(self, X: Array) -> None:
        self.pcas = [fit_pca(band, self.COMPONENTS) for band in self._split(X)]

    def __call__(self, X: Array) -> Features:
        return {
            f"band {number}": {HEIGHT: X.mean(axis=1)}
            | {f"PC{axis}": values for axis, values in enumerate(pca.transform(band).T, start=1)}
            for number, (pca, band) in enumerate(zip(self.pcas, self._split(X), strict=True), start=1)
        }

    def _split(self, X: Array) -> list[Array]:
        return np.array_split(X, min(self.COUNT, X.shape[1]), axis=1)
