"""Take a sequence of masks as a walk just as it is, as benchmarks do with those too short to be checked."""

import cv2
import numpy as np

from ..batch.reading import GivenClip, frames_digest
from ..inputs import Clip
from ..pipeline import Pipeline
from ..stages.decode.pictures.array import FrameArray
from ..stages.gait.cycle import USUAL_PERIOD
from ..stages.gait.in_place import sole_slide
from ..stages.gait.tempo import UNKNOWNS, Expectation, fit_tempo
from ..stages.silhouette import normalise
from ..stages.walk import Walk


def unchecked_walk(clip: Clip, pipeline: Pipeline) -> Walk | None:
    """Return every mask that has a body in it as one walk of quality 0. None for other footage."""
    frames = clip.load() if isinstance(clip, GivenClip) else None
    if frames is None or isinstance(frames, Walk):
        footage = pipeline.open(clip.path)
    else:
        footage = FrameArray(clip.path, frames, fps=pipeline.fps)
    seen = [frame for frame in footage if frame.picture.max() > 127] if footage.is_masks else []
    if not seen:
        return None
    if len(seen) == 1:
        seen.append(seen[0]._replace(time=seen[0].time + USUAL_PERIOD))
    times = np.array([frame.time for frame in seen])
    boxes = [cv2.boundingRect((frame.picture > 127).astype(np.uint8)) for frame in seen]
    masks = tuple(
        each.picture[y : y + h, x : x + w] for each, (x, y, w, h) in zip(seen, boxes, strict=True)
    )
    silhouettes, phase = np.stack(list(map(normalise, masks))), times / USUAL_PERIOD
    if len(seen) > UNKNOWNS:
        phase = fit_tempo(times, silhouettes, Expectation()).phase
    return Walk(
        times=times,
        boxes=np.array(boxes, np.float64),
        masks=masks,
        phase=phase,
        heading="sideways",
        mirrored=sole_slide(silhouettes) < 0,
        quality=0,
        real_time=False,
        source=str(clip.path),
        digest=frames_digest(masks),
    )
