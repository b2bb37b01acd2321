"""Check the subspace recognizers against Liu's kernel LFDA result on the ORL faces.

    python benchmarks/orl.py FOLDER

FOLDER holds s1/1.pgm to s40/10.pgm (the ORL Database of Faces, Olivetti Research Laboratory). As in
the paper, each person's first five images train and the other five test, on raw pixels. Exits with
status 1 if `klfda` falls short of the published figure.
"""

import math
import sys
from pathlib import Path

import cv2
import numpy as np
import typer

from gaitpipe.models.linear import LDA, PCA
from gaitpipe.models.local import KLFDA, LFDA, LPP
from gaitpipe.models.recognizer import Array
from gaitpipe.models.tensor_svm import TensorSVM

PUBLISHED = 0.90
DIMENSIONS = 47
SIGMA = math.sqrt(1.5e8 / 2)  # The paper's kernel is exp(-|x - y|² / 1.5e8).

RECOGNIZERS = {
    "klfda": KLFDA(n_components=DIMENSIONS, sigma=SIGMA),
    "lda": LDA(n_components=DIMENSIONS),
    "lpp": LPP(n_components=DIMENSIONS),
    "lfda": LFDA(n_components=DIMENSIONS),
    "pca": PCA(n_components=DIMENSIONS),
    "tensor-svm": TensorSVM(equalise=True),
}


def read_faces(folder: Path, numbers: range) -> tuple[Array, Array]:
    """Return the (n, 112, 92) faces with these `numbers`, and whose they are."""
    paths = []
    for person in range(1, 41):
        paths += [folder / f"s{person}" / f"{number}.pgm" for number in numbers]
    missing = [path for path in paths if not path.is_file()]
    if missing:
        sys.exit(f"{missing[0]} is missing. Give the folder that holds s1 to s40.")
    faces = [cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE) for path in paths]
    return np.array(faces), np.array([path.parent.name for path in paths])


def main(folder: Path) -> None:
    train = read_faces(folder, range(1, 6))
    test = read_faces(folder, range(6, 11))
    accuracy = {
        name: recognizer.fit(*train).score(*test) for name, recognizer in RECOGNIZERS.items()
    }
    for name, share in accuracy.items():
        print(f"{name:<12}{share:.1%} ranked first")
    if accuracy["klfda"] < PUBLISHED:
        sys.exit(f"klfda is below the published {PUBLISHED:.0%}.")


if __name__ == "__main__":
    typer.run(main)
