"""Score the final masks of all tracks against a CDnet sequence: python benchmarks/cdnet.py FOLDER

FOLDER holds `input/` and `groundtruth/`, as in baseline/pedestrians.
"""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import typer

from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.decode.footage import USUAL_RATE
from gaitpipe.stages.frame import Body, paste_bodies
from gaitpipe.stages.tracking.tracker import Tracker

MOVING = 255
STILL = 0
SHADOW = 50
"""These three are greys of the ground truth. Pixels of any other grey are not scored."""


def f_measure(pipeline: Pipeline, folder: Path, first: int) -> tuple[float, float, float]:
    """Precision, recall and their harmonic mean, over all pixels from frame number `first` on."""
    bodies = defaultdict(list)
    for track in Tracker().follow(pipeline.frames(folder / "input")):
        for detection in track.detections:
            bodies[round(detection.time * USUAL_RATE)].append(Body(detection.box, detection.mask))

    hits = false_alarms = misses = 0
    truths = sorted((folder / "groundtruth").glob("*.png"))
    for index, path in enumerate(truths[first - 1 :], first - 1):
        truth = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
        found = paste_bodies(bodies[index], truth.shape) > 127
        hits += np.sum(found & (truth == MOVING))
        misses += np.sum(~found & (truth == MOVING))
        false_alarms += np.sum(found & np.isin(truth, (STILL, SHADOW)))
    precision = hits / (hits + false_alarms)
    recall = hits / (hits + misses)
    return precision, recall, 2 * hits / (2 * hits + false_alarms + misses)


def main(folder: Path, first: int = 300) -> None:
    for name, pipeline in (("refined", Pipeline()), ("plain", Pipeline(refine=False))):
        precision, recall, mean = f_measure(pipeline, folder, first)
        print(f"{name:8} precision {precision:.3f}  recall {recall:.3f}  F-measure {mean:.3f}")
    outcome = Pipeline().run(folder / "input")
    for walk in outcome.walks:
        print(f"walk     {walk.start:5.1f} to {walk.end:5.1f} s")
    for refusal in outcome.refusals:
        print(f"refused  {refusal.start:5.1f} to {refusal.end:5.1f} s: {refusal.reason}")


if __name__ == "__main__":
    typer.run(main)
