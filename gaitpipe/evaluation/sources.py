"""Find the labelled clips in a folder, a gallery file, a file of results or a mapping."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..batch import Runner
from ..batch.reading import GivenClip, given_clips
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..inputs import Clip
from ..stages.decode import UnreadableError, open_footage
from ..stages.reason import Reason
from ..stages.walk import Walk
from .external import Results, is_results, read_results
from .protocol import NamedClip
from .protocol_file import BUILT_IN, Definition

Source = Any
"""A folder, a file, or clips or results in memory."""


class Sources(ExitStack):
    """Opens one source after another, and notes what it finds. It closes any gallery on exit."""

    def __init__(self, runner: Runner, name_from: str | None = None) -> None:
        super().__init__()
        self.runner = runner
        self.results: list[Results] = []
        """The features or scores that the clips were taken from, if they are not footage."""
        self.warnings: list[Reason] = []
        self._name_from = name_from
        self._opened = 0

    def clips(self, source: Source) -> list[Clip]:
        holds_results = is_results(source)
        self._admit(holds_results=holds_results)
        # Clips in memory are named after their source's number, which keeps two sources apart.
        place = f"input-{self._opened}" if self._opened > 1 else ""
        if holds_results:
            results = read_results(source, place)
            self.results.append(results)
            return list(results.contents)
        if isinstance(source, Mapping):
            return given_clips(source, place=place)
        if not isinstance(source, str | os.PathLike):
            message = "Give clips in memory as a mapping from each person to theirs."
            raise GaitpipeError(message, "no_name")
        return _clips_in(Path(source), self.runner)

    def named(self, source: Source) -> list[NamedClip]:
        """Return the clips with their walkers' names. A clip without one is refused."""
        clips = self.clips(source)
        if self.results and self._name_from is None and all(each.first_folder for each in clips):
            return [NamedClip(each, each.first_folder or "") for each in clips]

        named = []
        for label in label_clips(clips, name_from=self._name_from):
            if label.name is None:
                raise GaitpipeError(f"{label.clip.path}: {label.reason}", "no_name")
            if label.name:
                named.append(NamedClip(label.clip, label.name))
        if self._name_from is None:
            self.warnings += _not_people(named, name_of(source))
        return named

    def enrolled(self, source: Source) -> list[NamedClip]:
        """Like `named`, but a file may also be a gallery."""
        is_file = isinstance(source, str | os.PathLike) and Path(source).is_file()
        if not is_file or is_results(source):
            return self.named(source)
        self._admit(holds_results=False)
        gallery = self.enter_context(Gallery.open(source))

        def load(walk_id: int) -> Walk:
            # Whoever enrolled it has said whose it is.
            return replace(gallery.walk(walk_id), accompanied=False)

        named = []
        for entry in gallery.entries():
            path = Path(f"walk {entry.id}")
            named.append(NamedClip(GivenClip(path, path, load=partial(load, entry.id)), entry.name))
        return named

    def _admit(self, *, holds_results: bool) -> None:
        """Count one more source, which must be of the same kind as those before it."""
        if self._opened and holds_results != bool(self.results):
            message = "Give clips for every side, or features for every side."
            raise GaitpipeError(message, "no_protocol")
        self._opened += 1


def as_list(given: Any) -> list[Source]:
    """Return none, one or several sources as a list."""
    if given is None:
        return []
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return [given]
    return list(given)


def name_of(*sources: Source) -> str:
    """Return what messages call the sources: their paths, or `memory`."""
    names = [
        os.fspath(source) if isinstance(source, str | os.PathLike) else "memory"
        for source in sources
    ]
    return " and ".join(dict.fromkeys(names))


def _clips_in(folder: Path, runner: Runner) -> list[Clip]:
    if not os.path.isdir(folder):  # noqa: PTH112
        raise GaitpipeError(
            f"{folder} is not a folder of labelled clips, "
            "nor a .npz or .csv file of features or scores.",
            "not_a_folder",
        )
    clips = runner.clips(folder)
    try:
        # A search that finds nothing gives the folder itself. Opening that tells what it holds.
        if clips[0].picked:
            open_footage(folder)
    except UnreadableError as error:
        raise GaitpipeError(error.reason) from error
    return clips


def _not_people(named: Sequence[NamedClip], place: str) -> list[Reason]:
    """Warn if the clips are laid out as a known data set whose first folders are not people."""
    for name, file in BUILT_IN.items():
        definition = Definition.read(file)
        if all(_finds_another_name(definition, each) for each in named):
            message = (
                f"Folders such as {named[0].name} are taken for people, but {place} is laid out as "
                f"{definition.dataset}, where they are not. "
                f"Use the protocol {name}, or a pattern for names."
            )
            return [Reason("not_people", message)]
    return []


def _finds_another_name(definition: Definition, named: NamedClip) -> bool:
    by_layout = definition.name(named.clip)
    return by_layout is not None and by_layout.name not in named.name
