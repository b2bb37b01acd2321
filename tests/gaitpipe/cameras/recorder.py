"""Watch a recorder's folder, and tell which passes it gave."""

import time
from pathlib import Path

import cv2
import numpy as np

from gaitpipe.cameras.inbox import CameraWalk
from tests.gaitpipe.cameras.rig import CROSSING, BlockPipeline, one_pass, put, watching
from tests.gaitpipe.fakes import wait_until

WHOLE = BlockPipeline(least=CROSSING - 2)


def watch(folder, *more, **settings):
    return watching(f"hall={folder}", *more, journal=folder.parent / "journal", **settings)


def found(log):
    return [(Path(walk.source).name, round(walk.start, 2), len(walk.times)) for walk in log.walks]


def before_last(folder, log):
    """Videos are read in order, so once one more pass has come, no earlier pass is still to come."""
    last = put(folder / f"zz{time.time_ns()}.mp4", one_pass(top=0))  # Else it would be a copy.
    wait_until(lambda: any(walk.source == str(last) for walk in log.walks))
    return [each for each in found(log) if not each[0].startswith("zz")]


def in_view(view, pictures):
    """Put the block before one of many scenes."""
    tiles = np.random.default_rng(view).integers(30, 150, (4, 6)).astype(np.uint8)
    scene = cv2.resize(tiles, pictures[0].shape[::-1], interpolation=cv2.INTER_NEAREST)
    return [np.where(picture > 200, picture, scene) for picture in pictures]


def passes(folder, log):
    """Return the passes so far, once every video has been read."""
    log.wait_for_state("connected")
    before_last(folder, log)
    return [each for each in log.of(CameraWalk) if not Path(each.walk.source).name.startswith("zz")]


def cameras_of(folder, log):
    """Return the camera of each pass, by the path of its video."""
    found = passes(folder, log)
    cameras = {
        Path(each.walk.source).relative_to(folder).as_posix(): each.camera.name for each in found
    }
    assert len(cameras) == len(found)
    return cameras
