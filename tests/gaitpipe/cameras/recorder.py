"""Watch a recorder's folder, and tell which walks it gave."""

import time
from pathlib import Path

import cv2
import numpy as np

from gaitpipe.cameras.inbox import CameraWalk
from tests.gaitpipe.cameras.rig import CROSSING, BlockPipeline, one_walk, put, watching
from tests.gaitpipe.fakes import wait_until

WHOLE = BlockPipeline(least=CROSSING - 2)
"""Refuses any part of a crossing."""


def watch(folder, *more, **settings):
    return watching(f"hall={folder}", *more, journal=folder.parent / "journal", **settings)


def found(log):
    """Return the file's name, the start and the number of frames of each walk."""
    return [(Path(walk.source).name, round(walk.start, 2), len(walk.times)) for walk in log.walks]


def before_last(folder, log):
    """Return what has been `found`, once every video has been read.

    Videos are read in order, so this adds a last one and waits for its walk.
    """
    last = put(folder / f"zz{time.time_ns()}.mp4", one_walk(top=0))  # Else it would be a copy.
    wait_until(lambda: any(walk.source == str(last) for walk in log.walks))
    return [
        (name, start, frames) for name, start, frames in found(log) if not name.startswith("zz")
    ]


def in_view(view, pictures):
    """Put the block before one of many scenes."""
    tiles = np.random.default_rng(view).integers(30, 150, (4, 6)).astype(np.uint8)
    scene = cv2.resize(tiles, pictures[0].shape[::-1], interpolation=cv2.INTER_NEAREST)
    return [np.where(picture > 200, picture, scene) for picture in pictures]


def walks_in(folder, log):
    """Return each `CameraWalk` so far, once every video has been read."""
    log.wait_for_state("connected")
    before_last(folder, log)
    return [each for each in log.of(CameraWalk) if not Path(each.walk.source).name.startswith("zz")]


def cameras_of(folder, log):
    """Return the camera of each walk, by the path of its video."""
    found = walks_in(folder, log)
    cameras = {
        Path(each.walk.source).relative_to(folder).as_posix(): each.camera.name for each in found
    }
    assert len(cameras) == len(found)
    return cameras
