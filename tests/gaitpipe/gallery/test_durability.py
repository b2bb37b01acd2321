"""Real processes that are killed, run out of room, or enrol at the same time."""

import ast
import sqlite3
from contextlib import closing
from subprocess import PIPE

from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import assert_same_walk, made_up_walk, python
from tests.gaitpipe.platforms import posix_only

PRELUDE = """
import os, sys
from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import made_up_walk

def enrol(seeds):
    with Gallery.create_or_open(sys.argv[1]) as gallery:
        for seed in seeds:
            if gallery.add(str(seed), made_up_walk(seed)):
                print(seed, flush=True)
"""


def enrolled(path):
    """Return the seeds of the enrolled walks, having checked each of them and the file."""
    with Gallery.open(path) as gallery, closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for entry in gallery.entries():
            assert_same_walk(gallery.walk(entry.id), made_up_walk(int(entry.name)))
        return sorted(int(entry.name) for entry in gallery.entries())


@posix_only
def test_kills_at_random_moments_lose_nothing_that_was_acknowledged(tmp_path):
    with python("-m", "tests.gaitpipe.gallery.kills", tmp_path, 30, stdout=PIPE) as killer:
        output, _ = killer.communicate()
    assert killer.returncode == 0
    caught_in = ast.literal_eval(output)
    assert len(caught_in.keys() - {"nothing"}) > 1


def test_a_kill_with_half_a_change_in_the_file_is_rolled_back(tmp_path):
    path = tmp_path / "people.db"
    script = """
enrol(range(3))
gallery = Gallery.open(sys.argv[1])
gallery._database.query("PRAGMA cache_size = 1")
gallery._database._connection.set_trace_callback(lambda sql: sql == "COMMIT" and os._exit(9))
gallery.add("3", made_up_walk(3, frames=2000))
"""
    with python("-c", PRELUDE + script, path, stdout=PIPE) as child:
        assert child.wait() == 9
    assert path.stat().st_size > 300_000
    assert enrolled(path) == [0, 1, 2]
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_running_out_of_room_is_explained_and_harmless(tmp_path):
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try:
    enrol(range(1000))
except GaitpipeError as error:
    sys.exit(str(error))
"""
    with python("-c", PRELUDE + script, tmp_path / "people.db", stdout=PIPE, stderr=PIPE) as child:
        finished, message = child.communicate()
    assert "space" in message
    acknowledged = [int(seed) for seed in finished.split()]
    assert acknowledged
    assert enrolled(tmp_path / "people.db") == acknowledged


def test_simultaneous_enrolments_into_a_new_gallery_add_each_walk_once(tmp_path):
    path = tmp_path / "people.db"
    script = """
print(flush=True)
input()  # All wait here, so that they begin together.
first = int(sys.argv[2])
enrol(range(first, first + 20))
"""
    children = [
        python("-c", PRELUDE + script, path, first, stdin=PIPE, stdout=PIPE) for first in (0, 0, 10)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    added = []
    for child in children:
        output, _ = child.communicate()
        added += [int(seed) for seed in output.split()]
    assert [child.returncode for child in children] == [0, 0, 0]
    assert sorted(added) == enrolled(path) == list(range(30))


def test_a_backup_is_whole_while_another_process_writes(tmp_path):
    path = tmp_path / "people.db"
    backup = tmp_path / "backup.db"
    with python("-c", PRELUDE + "enrol(range(10**6))", path, stdout=PIPE) as child:
        try:
            for _ in range(5):
                finished = int(child.stdout.readline())
                with Gallery.open(path) as gallery:
                    gallery.backup(backup)
                assert finished in enrolled(backup)
        finally:
            child.kill()
