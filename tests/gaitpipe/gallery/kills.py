"""Kill processes at random moments of their changes: `python -m tests.gaitpipe.gallery.kills FOLDER KILLS`.

Every third one starts on a gallery of an older format, and is killed at about the time of its migration.
"""

import copy
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import ROOT, assert_same_walk, made_up_walk
from tests.gaitpipe.gallery.model import KINDS, Event, Model, Real, unpack_format_3


def plan(model, rng, first_seed):
    """Return some changes, and the model before and after each."""
    changes, models = [], [model]
    for seed in range(first_seed, first_seed + 12):
        kind = rng.choice([*KINDS, "enrol", "enrol", "log", "log"])
        if choices := models[-1].changes(kind, seed):
            changes.append((kind, rng.choice(choices)))
            models.append(copy.deepcopy(models[-1]))
            getattr(models[-1], kind)(*changes[-1][1])
    return changes, models


def interrupted(path, changes, *, delay):
    """Make the changes in a process that is killed after `delay`. Return how many it acknowledged."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, b".")
            real = Real(Gallery.open(path))
            for kind, arguments in changes:
                getattr(real, kind)(*arguments)
                os.write(writing, b".")
            signal.pause()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        pipe.read(1)
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "a change failed"
        return len(pipe.readall())


def checked(path, allowed):
    with Gallery.open(path) as gallery:
        gallery.check_integrity()
        real = Real(gallery)
        model = real.model()
        assert model in allowed
        for entry in gallery.entries()[-2:]:
            assert_same_walk(gallery.walk(entry.id), made_up_walk(int(entry.digest, 16)))
    # A journal that a kill left empty holds nothing, and SQLite reuses it.
    strays = {file.name for file in path.parent.iterdir()} - {
        path.name,
        f"{path.name}-journal",
        "recorder",
    }
    assert not strays, strays
    return model


def older_gallery(path, version):
    """Put it at `path`, and return its model."""
    model = Model({0: "José", 1: "张伟"})
    if version == 3:
        unpack_format_3(path.parent)
        for seed, name in enumerate(["José", None, "张伟", None], start=2):
            model.events[seed] = Event(name, "door", kept=seed < 5)
    else:
        path.parent.mkdir()
        shutil.copyfile(ROOT / f"tests/gaitpipe/formats/gallery-{version}.db", path)
    return model


def main(folder, kills):
    rng, caught, pace = random.Random(0), Counter(), 0.005
    for number in range(kills):
        if migrating := number % 3 == 0:
            path = folder / str(number) / "people.db"
            model = older_gallery(path, version=(3, 1, 3, 2)[number % 4])
        changes, models = plan(model, rng, first_seed=10 + 12 * number)
        span = 2.5 if migrating else 8
        done = interrupted(path, changes, delay=rng.uniform(0, span * pace))
        # The delays follow the machine's speed, so that the kills fall within the changes.
        pace *= 1.1 if done < span / 2 - 0.5 else 0.9
        caught["migration" if migrating and not done else [*changes, ["nothing"]][done][0]] += 1
        model = checked(path, models[done : done + 2])
    print(dict(caught))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
