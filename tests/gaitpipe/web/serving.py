"""The app as its own process, and a client of its API."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.gaitpipe.fakes import ROOT, wait_until

SAMPLES = ROOT / "sample_videos"


@dataclass(frozen=True)
class Served:
    process: subprocess.Popen
    link: str
    gallery: Path


@contextmanager
def served(gallery, *options):
    """Run `gaitpipe serve`: the one that GAITPIPE_COMMAND names, or else this environment's."""
    named = os.environ.get("GAITPIPE_COMMAND")
    command = [named] if named else [sys.executable, "-m", "gaitpipe"]
    command += ["serve", "--gallery", gallery, "--no-browser", "--jobs", "1", *options]
    # Where events are printed, the link goes to standard error.
    errors = subprocess.PIPE if "--json" in options else None
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=gallery.parent
    ) as process:
        try:
            output = process.stderr or process.stdout
            link = next(line for line in output if line.startswith("http")).strip()
            yield Served(process, link, gallery)
        finally:
            process.terminate()


class Client(httpx.Client):
    def __init__(self, link):
        super().__init__(base_url=link, timeout=120, trust_env=False)

    def do(self, path, **body):
        response = self.post(f"api/{path}", json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def refusal(self, path, **body):
        """The code with which a request is refused."""
        response = self.post(f"api/{path}", json=body)
        assert response.is_client_error, response.text
        return response.json()["code"]

    def prepare(self, kind, files, **options):
        """Create a job, send it `files`, and return its id. Each name maps to a file or bytes."""
        job = self.do("jobs", kind=kind, **options)["id"]
        for name, file in files.items():
            content = file if isinstance(file, bytes) else file.read_bytes()
            self.send_file(job, name, content).raise_for_status()
        return job

    def send_file(self, job, name, content):
        return self.put(f"api/jobs/{job}/files", params={"path": name}, content=content)

    def run(self, kind, files, **options):
        job = self.prepare(kind, files, **options)
        self.do(f"jobs/{job}/start")
        return self.finished(job)

    def finished(self, job):
        def record():
            found = self.get(f"api/jobs/{job}").json()
            return found if found["state"] not in ("waiting", "working") else None

        return wait_until(record)

    def people(self):
        """The ids of each person's walks."""
        people = self.get("api/people").json()
        return {person["name"]: [walk["id"] for walk in person["walks"]] for person in people}


def walks_of(job):
    return [walk for clip in job["clips"] for walk in clip["walks"]]


def files_beside(gallery):
    """The names of the files that the app holds, other than its hidden markers."""
    # Unlike a recursive glob, os.walk passes over a folder that the app deletes meanwhile.
    names = []
    for workspace in gallery.parent.glob("*-app-*"):
        for _, _, files in os.walk(workspace):
            names += [name for name in files if not name.startswith(".")]
    return sorted(names)
