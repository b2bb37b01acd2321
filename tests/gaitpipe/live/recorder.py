"""Watch a recorder's folder, and tell which passes it gave."""

import time
from pathlib import Path

from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.live.rig import CROSSING, BlockPipeline, one_pass, put, watching

WHOLE = BlockPipeline(least=CROSSING - 2)


def watch(folder, *more, **settings):
    return watching(f"hall={folder}", *more, journal=folder.parent / "journal", **settings)


def found(log):
    return [(Path(walk.source).name, round(walk.start, 2), len(walk.times)) for walk in log.walks]


def before_last(folder, log):
    """Videos are read in order, so once one more pass has come, no earlier pass is still to come."""
    last = put(folder / f"zz{time.time_ns()}.mp4", one_pass())
    wait_until(lambda: any(walk.source == str(last) for walk in log.walks))
    return [each for each in found(log) if not each[0].startswith("zz")]
