"""Take masks as a walk just as they are, as benchmarks do with sequences too short to check."""

import cv2
import numpy as np

from ..batch.reading import GivenClip, frames_digest
from ..inputs import Clip
from ..pipeline import Pipeline
from ..stages.decode import DecodedFrame
from ..stages.decode.pictures.array import FrameArray
from ..stages.gait.cycle import USUAL_PERIOD
from ..stages.gait.in_place import sole_slide
from ..stages.gait.tempo import UNKNOWNS, Expectation, fit_tempo
from ..stages.silhouette import normalise
from ..stages.walk import Walk

_HALF_LIT = 127
"""A brighter pixel of a mask belongs to the body."""


def unchecked_walk(clip: Clip, pipeline: Pipeline) -> Walk | None:
    """Return every mask that has a body in it as one walk of quality 0. None for other footage."""
    frames = _masks_with_a_body(clip, pipeline)
    if not frames:
        return None
    if len(frames) == 1:
        # A walk needs a duration, so a lone mask is repeated one period later.
        (only,) = frames
        frames.append(only._replace(time=only.time + USUAL_PERIOD))

    boxes = []
    masks = []
    for frame in frames:
        x, y, width, height = cv2.boundingRect((frame.picture > _HALF_LIT).astype(np.uint8))
        boxes.append((x, y, width, height))
        masks.append(frame.picture[y : y + height, x : x + width])
    silhouettes = np.stack([normalise(mask) for mask in masks])

    times = np.array([frame.time for frame in frames])
    if len(frames) > UNKNOWNS:
        phase = fit_tempo(times, silhouettes, Expectation()).phase
    else:
        phase = times / USUAL_PERIOD
    return Walk(
        times=times,
        boxes=np.array(boxes, np.float64),
        masks=tuple(masks),
        phase=phase,
        heading="sideways",
        mirrored=sole_slide(silhouettes) < 0,
        quality=0,
        real_time=False,
        source=str(clip.path),
        digest=frames_digest(masks),
    )


def _masks_with_a_body(clip: Clip, pipeline: Pipeline) -> list[DecodedFrame]:
    in_memory = clip.load() if isinstance(clip, GivenClip) else None
    if in_memory is None or isinstance(in_memory, Walk):
        footage = pipeline.open(clip.path)
    else:
        footage = FrameArray(clip.path, in_memory, fps=pipeline.fps)
    if not footage.is_masks:
        return []
    return [frame for frame in footage if frame.picture.max() > _HALF_LIT]
