"""Find the labelled clips in a folder, a gallery file, a file of results, or a mapping in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from .external.results import Results, is_results, read_results
from .protocol import NamedClip
from .protocol_file import BUILT_IN, Definition

Source = Any


class Sources(ExitStack):
    """Opens one source after another, remembers what it met, and in the end closes any gallery."""

    def __init__(self, runner: Runner, name_from: str | None = None) -> None:
        super().__init__()
        self.runner, self._name_from = runner, name_from
        self.results: list[Results] = []
        """What the clips were taken from, if they are no footage."""
        self.warnings: list[Reason] = []
        self._opened = 0

    def clips(self, source: Source) -> list[Clip]:
        # Clips in memory are named after their source's number, which keeps those of two sources apart.
        place = f"input-{self._opened + 1}" if self._opened else ""
        self._count(is_results(source))
        if is_results(source):
            self.results.append(read_results(source, place))
            return list(self.results[-1].contents)
        if isinstance(source, Mapping):
            return given_clips(source, place=place)
        if not isinstance(source, str | os.PathLike):
            raise GaitpipeError(
                "Give clips in memory as a mapping from each person to theirs.", "no_name"
            )
        return _clips_in(Path(source), self.runner)

    def named(self, source: Source) -> list[NamedClip]:
        clips = self.clips(source)
        if self.results and self._name_from is None and all(each.first_folder for each in clips):
            return [NamedClip(each, each.first_folder or "") for each in clips]
        labelled = label_clips(clips, name_from=self._name_from)
        if nameless := next((each for each in labelled if each.name is None), None):
            raise GaitpipeError(f"{nameless.clip.path}: {nameless.reason}", "no_name")
        named = [NamedClip(each.clip, each.name) for each in labelled if each.name]
        if self._name_from is None:
            self.warnings += _not_people(named, called(source))
        return named

    def enrolled(self, source: Source) -> list[NamedClip]:
        """Like `named`, but a file may also be a gallery."""
        if is_results(source) or not (
            isinstance(source, str | os.PathLike) and Path(source).is_file()
        ):
            return self.named(source)
        self._count(is_results=False)
        gallery = self.enter_context(Gallery.open(source))

        def load(walk_id: int) -> Walk:
            # Whoever enrolled it has said whose it is.
            return replace(gallery.walk(walk_id), accompanied=False)

        paths = {Path(f"walk {entry.id}"): entry for entry in gallery.entries()}
        return [
            NamedClip(GivenClip(path, path, load=partial(load, entry.id)), entry.name)
            for path, entry in paths.items()
        ]

    def _count(self, is_results: bool) -> None:
        if self._opened and is_results != bool(self.results):
            raise GaitpipeError(
                "Give clips for every side, or features for every side.", "no_protocol"
            )
        self._opened += 1


def as_list(given: Any) -> list[Source]:
    """Return none, one or several sources as a list."""
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    return [] if given is None else [given] if is_one else list(given)


def called(*sources: Source) -> str:
    names = (
        os.fspath(each) if isinstance(each, str | os.PathLike) else "memory" for each in sources
    )
    return " and ".join(dict.fromkeys(names))


def _clips_in(folder: Path, runner: Runner) -> list[Clip]:
    if not os.path.isdir(folder):  # noqa: PTH112
        raise GaitpipeError(
            f"{folder} is not a folder of labelled clips, nor a .npz or .csv file of features or scores.",
            "not_a_folder",
        )
    clips = runner.clips(folder)
    try:
        # A search that finds nothing gives the folder itself, and opening that tells what it holds instead.
        if clips[0].picked:
            open_footage(folder)
    except UnreadableError as error:
        raise GaitpipeError(error.reason) from error
    return clips


def _not_people(named: Sequence[NamedClip], place: str) -> Iterator[Reason]:
    """Warn if the clips are laid out as a known data set in which the first folders are not the people."""
    for name, file in BUILT_IN.items():
        definition = Definition.read(file)
        found = (definition.name(each.clip) for each in named)
        if all(
            ours and ours.name not in each.name for ours, each in zip(found, named, strict=True)
        ):
            yield Reason(
                "not_people",
                f"Folders such as {named[0].name} are taken for people, but {place} is laid out as "
                f"{definition.dataset}, where they are not. Use the protocol {name}, or a pattern for names.",
            )
            return
