"""Give each frame its background, from a bounded look at the frames around it."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ..frame import Frame
from .median import SAMPLES
from .model import BackgroundModel, build_model, laid_over

LOOK_AHEAD = 6.0
"""Seconds. A long look ahead shows what is behind someone who stands for a while and then goes."""
LIVE_LOOK_AHEAD = 0.5
"""Seconds, for footage whose walks somebody is waiting for. The scene is learnt from the past."""
WARM_UP = 3.0
"""Seconds at the start of a shot that are always waited for, as there is no past to learn from."""
LOOK_BACK = 6.0
"""Seconds. What stands still for longer is kept out of the scene by the previous model instead."""
LOOK_BACK_INTERVAL = 0.5
"""Seconds between the past frames that are kept, which bounds their memory."""
LOOK_AHEAD_BYTES = 150_000_000
"""Large pictures shorten the look ahead, so as to stay within this."""
REFRESH_OFFSET = 0.05
"""The share of the picture by which the camera may move before a model lacks too much of it."""
FORESEEN = 0.8
"""A fixed camera's model also serves for this share of the footage that it has seen ahead."""
REFRESH = 2.0
REFRESH_FRAMES = 18
"""A model serves for at least this many seconds and frames, so an idle scene needs few models."""

Learn = Callable[[Frame, Sequence[Frame], BackgroundModel | None], BackgroundModel]
"""Makes a model of the scene from a frame, some of those around it, and the previous model."""


def rolling_background(
    frames: Iterator[Frame], look_ahead: float = LOOK_AHEAD, learn: Learn = build_model
) -> Iterator[Frame]:
    """Give each frame its `background`, from a model that is learnt again every few seconds."""
    for number, (_, shot) in enumerate(groupby(frames, key=lambda frame: frame.shot)):
        if number > 0:
            # The first frame after a cut goes on at once, as its own background. It ends the walks
            # of the shot before, which would otherwise wait for this one's warm-up.
            first = next(shot)
            first.background = laid_over(first, first.picture, first.to_scene)
            yield first
        yield from _shot_with_background(shot, look_ahead, learn)


def _shot_with_background(
    frames: Iterator[Frame], look_ahead: float, learn: Learn
) -> Iterator[Frame]:
    model: BackgroundModel | None = None
    expiry = -math.inf
    frames_served = 0
    last_served: Frame | None = None
    earlier: deque[Frame] = deque()
    for frame, later in _looking_ahead(frames, look_ahead):
        while earlier and frame.time - earlier[0].time > LOOK_BACK:
            earlier.popleft()

        frames_served += 1
        is_stale = frame.time >= expiry and frames_served >= REFRESH_FRAMES
        if model is None or is_stale or model.offset(frame) > REFRESH_OFFSET:
            model = learn(frame, _spread_evenly([*earlier, *later], frame), model)
            expiry = frame.time + _lifetime(frame, later)
            frames_served = 0
            last_served = None

        if not earlier or frame.time - earlier[-1].time >= LOOK_BACK_INTERVAL:
            earlier.append(frame)
        # The repeated frames of an idle scene share one background.
        if last_served is None or not frame.repeats(last_served):
            background = model.behind(frame)
        frame.background = background
        last_served = frame
        yield frame


def _lifetime(frame: Frame, later: Sequence[Frame]) -> float:
    """Return the seconds for which a model serves, if it is learnt at `frame` and sees `later`."""
    if later and later[-1].to_scene is frame.to_scene:
        return max(REFRESH, FORESEEN * (later[-1].time - frame.time))
    return REFRESH


def _looking_ahead(frames: Iterator[Frame], seconds: float) -> Iterator[tuple[Frame, deque[Frame]]]:
    """Yield each frame with those that follow it within about `seconds`."""
    waiting: deque[Frame] = deque()
    start = math.inf
    for frame in frames:
        waiting.append(frame)
        start = min(start, frame.time)
        is_warm = frame.time - start >= WARM_UP
        capacity = max(LOOK_AHEAD_BYTES // frame.picture.full.size, 1)
        while len(waiting) > capacity or (is_warm and waiting[0].time < frame.time - seconds):
            yield waiting.popleft(), waiting
    while waiting:
        yield waiting.popleft(), waiting


def _spread_evenly(others: list[Frame], frame: Frame) -> list[Frame]:
    """Choose `frame` and a few of the others, evenly spread in time and in its order."""
    candidates = [*others, frame]
    times = np.array([candidate.time for candidate in candidates])
    wanted_times = np.linspace(times.min(), times.max(), SAMPLES - 1)
    nearest = np.abs(times - wanted_times[:, None]).argmin(axis=1)
    chosen = {*nearest, len(candidates) - 1}
    return [candidates[index] for index in sorted(chosen, key=lambda index: times[index])]
