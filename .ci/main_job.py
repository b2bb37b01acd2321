"""Enrol, export and identify the sample videos with the installed command, which must not warn."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

samples = Path(sys.argv[1]).absolute()


def gaitpipe(*arguments: object) -> str:
    command = [Path(sys.executable).with_name("gaitpipe"), *map(str, arguments)]
    environment = os.environ | {"PYTHONWARNINGS": "default"}
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr, done.stderr
    return done.stdout


with tempfile.TemporaryDirectory() as scratch:
    gaitpipe("--help")
    gaitpipe("enroll", samples / "people", "--gallery", "people.db")
    gaitpipe("export", samples / "probes/walker-a.mp4", "--out", "seen")
    extras = ("--report", "report.html", "--annotate", "named")
    lines = gaitpipe(
        "identify", samples / "probes", "--gallery", "people.db", "--json", *extras
    ).splitlines()

names = {Path(result["source"]).stem: result["subject"] for result in map(json.loads, lines)}
assert names == {"stranger-a": None} | {f"walker-{x}": f"walker-{x}" for x in "abcde"}, names
assert not any(map(importlib.util.find_spec, ["stages", "models"])), (
    "the wheel has stray top-level packages"
)
