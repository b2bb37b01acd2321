"""Kill processes at random moments of their changes, and check what each leaves.

    python -m tests.gaitpipe.gallery.kills FOLDER KILLS

Every third starts on a gallery of an older format, and is killed at about the time of its upgrade.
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
from typing import NamedTuple

from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import ROOT, assert_same_walk, made_up_walk
from tests.gaitpipe.gallery.model import KINDS, Event, Model, Real, unpack_format_3

CHANGES_PER_PROCESS = 12
OLDER_FORMATS = (3, 1, 3, 2)


class Change(NamedTuple):
    kind: str
    arguments: tuple

    def apply_to(self, model_or_real):
        getattr(model_or_real, self.kind)(*self.arguments)


def plan(model, rng, first_seed):
    """Return some changes, and the model before the first and after each."""
    changes = []
    models = [model]
    for seed in range(first_seed, first_seed + CHANGES_PER_PROCESS):
        kind = rng.choice([*KINDS, "enrol", "enrol", "log", "log"])
        choices = model.changes(kind, seed)
        if choices:
            change = Change(kind, rng.choice(choices))
            model = copy.deepcopy(model)
            change.apply_to(model)
            changes.append(change)
            models.append(model)
    return changes, models


def interrupted(path, changes, *, delay):
    """Make the changes in a process that is killed after `delay`. Return how many it finished."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            # One dot says that it has started, and each further one acknowledges a change.
            os.write(writing, b".")
            real = Real(Gallery.open(path))
            for change in changes:
                change.apply_to(real)
                os.write(writing, b".")
            signal.pause()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        pipe.read(1)
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
        assert os.WIFSIGNALED(status), "a change failed"
        return len(pipe.readall())


def checked(path, allowed):
    """Return the model of what a gallery holds, which must be one of those `allowed`."""
    with Gallery.open(path) as gallery:
        gallery.check_integrity()
        real = Real(gallery)
        model = real.model()
        assert model in allowed
        for entry in gallery.entries()[-2:]:
            assert_same_walk(gallery.walk(entry.id), made_up_walk(int(entry.digest, 16)))
    # A journal that a kill left empty holds nothing, and SQLite reuses it.
    expected = {path.name, f"{path.name}-journal", "recorder"}
    strays = {file.name for file in path.parent.iterdir()} - expected
    assert not strays, strays
    return model


def older_gallery(path, version):
    """Put a gallery of this format at `path`, and return its model."""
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
    rng = random.Random(0)
    caught = Counter()
    seconds_per_change = 0.005
    for number in range(kills):
        is_migrating = number % 3 == 0
        if is_migrating:
            path = folder / str(number) / "people.db"
            model = older_gallery(path, OLDER_FORMATS[number % len(OLDER_FORMATS)])
        changes, models = plan(model, rng, first_seed=10 + CHANGES_PER_PROCESS * number)
        span_in_changes = 2.5 if is_migrating else 8
        delay = rng.uniform(0, span_in_changes * seconds_per_change)
        done = interrupted(path, changes, delay=delay)
        # The delays follow the machine's speed, so that the kills fall within the changes.
        was_early = done < span_in_changes / 2 - 0.5
        seconds_per_change *= 1.1 if was_early else 0.9
        if is_migrating and done == 0:
            caught["migration"] += 1
        elif done < len(changes):
            caught[changes[done].kind] += 1
        else:
            caught["nothing"] += 1
        # The change that was under way may have been committed, but not yet acknowledged.
        model = checked(path, allowed=models[done : done + 2])
    print(dict(caught))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
