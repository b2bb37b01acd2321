"""Idle cameras cost little time and memory."""

import platform
import subprocess
import sys
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from gaitpipe.cameras.camera import Camera
from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.decode import DecodedFrame

FREED_BETWEEN_KEPT = """
import psutil
from gaitpipe.cameras.memory import give_back_memory

pieces = [b"x" * 50_000 + bytes([number % 256]) for number in range(2000)]
kept = pieces[::100] + pieces[-1:]
del pieces
before = psutil.Process().memory_info().rss
give_back_memory()
assert before - psutil.Process().memory_info().rss > 50_000_000
"""


def test_the_repeated_picture_of_an_idle_scene_is_compressed_once(monkeypatch):
    imencode = Mock(wraps=cv2.imencode)
    monkeypatch.setattr(cv2, "imencode", imencode)
    camera = Camera("door", Pipeline(), {}, portraits=True)
    picture = np.zeros((48, 64), np.uint8)
    for time in range(10):
        camera.see(DecodedFrame(time, picture), None)
    assert imencode.call_count == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps freed memory")
def test_freed_memory_goes_back_to_the_system():
    subprocess.run([sys.executable, "-c", FREED_BETWEEN_KEPT], check=True)
