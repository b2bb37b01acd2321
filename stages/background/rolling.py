"""Give each frame its background, from a bounded look at the frames around it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from ..frame import Frame
from .median import SAMPLES
from .model import BackgroundModel, build_model, laid_over

LOOK_AHEAD = 6.0
"""Seconds. A long look ahead shows what is behind someone who stands for a while and then walks off."""
LIVE_LOOK_AHEAD = 0.5
"""Seconds, for footage whose walks somebody is waiting for. The scene is then learnt from the past."""
WARM_UP = 3.0
"""Seconds at the start of a shot that are always waited for, since there is no past to learn from."""
LOOK_BACK = 6.0
"""Seconds. What stands still for longer is kept out of the scene by the previous model instead."""
LOOK_BACK_INTERVAL = 0.5
"""Seconds between the past frames that are kept, which bounds their memory."""
LOOK_AHEAD_BYTES = 150_000_000
"""Large pictures shorten the look ahead, so as to stay within this."""
REFRESH_OFFSET = 0.05
"""The share of the picture by which the camera may move before the model lacks too much of the view."""
FORESEEN = 0.8
"""A fixed camera's model also serves for this share of the footage that it has seen ahead."""
REFRESH = 2.0
REFRESH_FRAMES = 18
"""A model serves for at least this long and this many frames, so an idle scene needs few models."""

Learn = Callable[[Frame, Sequence[Frame], BackgroundModel | None], BackgroundModel]
"""Makes a model of the scene from a frame, samples of those around it, and the previous model."""


def rolling_background(
    frames: Iterator[Frame], look_ahead: float = LOOK_AHEAD, learn: Learn = build_model
) -> Iterator[Frame]:
    for number, (_, shot) in enumerate(groupby(frames, key=lambda frame: frame.shot)):
        # A cut's first frame goes on at once, as its own background, so that no walk waits for the warm-up.
        for frame in islice(shot, 1 if number else 0):
            frame.background = laid_over(frame, frame.picture, frame.to_scene)
            yield frame
        model: BackgroundModel | None = None
        earlier: deque[Frame] = deque()
        expiry, served = -np.inf, 0
        laid_for: Frame | None = None
        for frame, later in _looking_ahead(shot, look_ahead):
            while earlier and frame.time - earlier[0].time > LOOK_BACK:
                earlier.popleft()
            served += 1
            stale = frame.time >= expiry and served >= REFRESH_FRAMES
            if model is None or stale or model.offset(frame) > REFRESH_OFFSET:
                model = learn(frame, _spread([*earlier, *later], frame), model)
                foreseen = FORESEEN * (later[-1].time - frame.time) if later else 0
                fixed = later and later[-1].to_scene is frame.to_scene
                expiry, served = frame.time + max(REFRESH, foreseen if fixed else 0), 0
                laid_for = None
            if not earlier or frame.time - earlier[-1].time >= LOOK_BACK_INTERVAL:
                earlier.append(frame)
            if laid_for is None or not frame.repeats(laid_for):
                background = model.behind(frame)
            frame.background, laid_for = background, frame
            yield frame


def _looking_ahead(frames: Iterator[Frame], seconds: float) -> Iterator[tuple[Frame, deque[Frame]]]:
    """Each frame, with those that follow it."""
    waiting: deque[Frame] = deque()
    start = np.inf
    for frame in frames:
        waiting.append(frame)
        start = min(start, frame.time)
        due = frame.time - seconds if frame.time - start >= WARM_UP else -np.inf
        capacity = max(LOOK_AHEAD_BYTES // frame.picture.full.size, 1)
        while len(waiting) > capacity or waiting[0].time < due:
            yield waiting.popleft(), waiting
    while waiting:
        yield waiting.popleft(), waiting


def _spread(others: list[Frame], frame: Frame) -> list[Frame]:
    """`frame` and a few of the others, evenly spread in time."""
    times = np.array([other.time for other in (*others, frame)])
    wanted = np.linspace(times.min(), times.max(), SAMPLES - 1)
    chosen = {*np.abs(times - wanted[:, None]).argmin(axis=1), len(others)}
    return [(*others, frame)[index] for index in sorted(chosen, key=lambda index: times[index])]
