"""Turn what a user asks to be enrolled and probed into a protocol."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..batch import Runner
from ..batch.given import GivenClip, given_clips
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..inputs import Clip
from ..stages.decode import UnreadableError, open_footage
from ..stages.reason import Reason
from ..stages.walk import Walk
from .definition import BUILT_IN, PROTOCOLS, Definition
from .entrants import labelled
from .folds import CROSS_VALIDATION, DEFAULT_FOLDS, cross_validation
from .outside import Results, ScoreMatrix, is_results, read_results
from .patterns import Chooser, Recording
from .protocol import NamedClip, Probe, Protocol, Split

Source = Any
"""Labelled clips: a folder, a gallery file, features or scores, or a mapping from people to arrays."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Which clips to enrol and to probe. The fields are the arguments of `gaitpipe.evaluate`."""

    folder: Source = None
    protocol: str | None = None
    folds: int | None = None
    gallery: Sequence[Source] = ()
    probes: Mapping[str, Sequence[Source]] = field(default_factory=dict)
    """By the name of their condition."""
    training: Sequence[Source] = ()
    name_from: str | None = None
    strangers: int = 0
    rank_clips: bool = False
    short: bool = False

    @contextmanager
    def opened(self, runner: Runner) -> Iterator["Layout"]:
        """Find the clips, and keep a gallery file open while the protocol is in use."""
        if self.strangers < 0:
            raise GaitpipeError(f"The number of strangers can't be {self.strangers}.", "bad_protocol")
        with ExitStack() as stack:
            yield Layout(self, runner, stack)


def sources(given: Any) -> list[Source]:
    """Return one source or several as a list."""
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    return [] if given is None else [given] if is_one else list(given)


def conditions(probes: Any, *, are_patterns: bool) -> dict[str, list[Source]]:
    """Name each condition by its label, or else by its pattern or folder. One folder alone is `all`."""
    leaves = [each for own in probes.values() for each in sources(own)] if isinstance(probes, Mapping) else []
    # A mapping gives labels to paths and patterns, but people to arrays.
    has_labels = leaves and all(isinstance(each, str | os.PathLike) for each in leaves)
    pairs = labelled(probes if has_labels else sources(probes))
    found: defaultdict[str, list[Source]] = defaultdict(list)
    for label, own in pairs:
        name = label or (_places([own]) if are_patterns or len(pairs) > 1 else "all")
        found[name] += (each for each in sources(own) if not (isinstance(each, str) and each in found[name]))
    return found


class Layout:
    """A plan, applied to the clips that are there."""

    def __init__(self, plan: Plan, runner: Runner, stack: ExitStack) -> None:
        self.plan, self._runner, self._stack = plan, runner, stack
        self.results: list[Results] = []
        """What the clips were taken from, if they are no footage."""
        self.warnings: list[Reason] = []
        self._sources = 0
        if bool(plan.gallery) != bool(plan.probes) or (
            (plan.protocol, plan.folds) != (None, None) if plan.gallery else plan.folder is None
        ):
            raise GaitpipeError(
                "Give either one folder and its protocol, or both a gallery and probes.", "no_protocol"
            )
        protocol = self._apart() if plan.folder is None else self._divided()
        if 0 < len(self.results) < self._sources:
            raise GaitpipeError(
                "Give either clips or features for every side, not some of each.", "no_protocol"
            )
        protocol = replace(protocol, rank_clips=protocol.rank_clips or plan.rank_clips)
        self.protocol = protocol.with_strangers(plan.strangers) if plan.strangers else protocol

    def _apart(self) -> Protocol:
        plan = self.plan
        gallery = [each for source in plan.gallery for each in self._named(*self._clips(source, "gallery"))]
        probes = [
            Probe(each.clip, each.name, condition=condition)
            for condition, sources in plan.probes.items()
            for source in sources
            for each in self._named(*self._clips(source, f"probes-{self._sources}"))
        ]
        training = [
            each for source in plan.training for each in self._named(*self._clips(source, "training"))
        ]
        probed = [source for sources in plan.probes.values() for source in sources]
        description = (
            f"The walks in {_places(plan.gallery)} are enrolled, and those in {_places(probed)} are tested."
        )
        protocol = Protocol.fixed("gallery-and-probes", description, [Split(gallery, probes)])
        tested = {each.name for each in (*gallery, *probes)}
        return replace(protocol, training=[each for each in training if each.name not in tested])

    def _divided(self) -> Protocol:
        plan = self.plan
        name, definition, file = self._definition()
        clips, place = self._clips(plan.folder, "")
        if definition.layout and plan.name_from is not None:
            raise GaitpipeError(f"{name} finds its own names. Leave out the name pattern.", "bad_protocol")
        if definition.layout:
            recordings = definition.recordings(clips, place)
        else:
            recordings = list(map(Recording, self._named(clips, place)))
        folder = Path(place).parent if self.results else Path(place)
        folders = [folder, folder.absolute().parent, file.parent if file else Path()]
        chooser = Chooser(recordings, place, folders, partial=name in BUILT_IN and file == BUILT_IN[name])
        trained = chooser.people(definition.training) if not plan.training else set()
        trained |= replace(chooser, partial=False).people(plan.training)
        tested = chooser.people(definition.people) if definition.people else chooser.people(["*"]) - trained
        chooser = replace(chooser, recordings=[each for each in recordings if each.named.name in tested])
        if not chooser.recordings:
            raise GaitpipeError(f"{place} has none of the people whom {name} tests.", "nothing_to_measure")

        named = [each.named for each in chooser.recordings]
        if definition.probes or definition.splits:
            description = ": ".join(filter(None, [definition.dataset, definition.description]))
            protocol = Protocol.fixed(
                name, description or f"The protocol {name}.", [*definition.divided(chooser)]
            )
        elif (plan.protocol, plan.folds) == (None, None) and (split := self._own_split(named)):
            protocol = Protocol.fixed("gallery-and-probes", f"The scores in {place} are ranked.", [split])
        else:
            protocol = cross_validation(
                named, DEFAULT_FOLDS if plan.folds is None else plan.folds, place=place
            )
        training = [each.named for each in recordings if each.named.name in trained - tested]
        return replace(protocol, training=training, rank_clips=definition.rank_clips)

    def _definition(self) -> tuple[str, Definition, Path | None]:
        """The protocol's name, what it says, and its file. It says nothing for cross-validation."""
        plan = self.plan
        if plan.gallery:
            probes = {condition: list(map(os.fspath, each)) for condition, each in plan.probes.items()}
            gallery, probed = list(map(os.fspath, plan.gallery)), sum(probes.values(), list[str]())
            description = (
                f"In {_places([plan.folder])}, clips like {' or '.join(gallery)} are enrolled, "
                f"and clips like {' or '.join(probed)} are tested."
            )
            return "patterns", Definition(description=description, gallery=gallery, probes=probes), None
        if plan.protocol is None or plan.protocol == CROSS_VALIDATION:
            return CROSS_VALIDATION, Definition.model_construct(), None
        file = BUILT_IN.get(plan.protocol, Path(plan.protocol))
        if file.suffix.lower() != ".toml":
            raise GaitpipeError(
                f"There is no protocol {plan.protocol!r}. "
                f"Choose from {', '.join(PROTOCOLS)}, or give a .toml file.",
                "bad_protocol",
            )
        if plan.folds is not None:
            raise GaitpipeError(f"{file.stem} fixes its own splits. Leave out the folds.", "bad_protocol")
        return file.stem, Definition.read(file), file

    def _own_split(self, named: Sequence[NamedClip]) -> Split | None:
        """That of a matrix of scores whose rows and columns are different clips."""
        match self.results:
            case [ScoreMatrix(probes=probes, gallery=gallery)] if probes.keys().isdisjoint(gallery):
                rows = [Probe(each.clip, each.name) for each in named if each.clip in probes]
                return Split([each for each in named if each.clip in gallery], rows)
        return None

    def _clips(self, source: Source, side: str) -> tuple[list[Clip], str]:
        """A source's clips, and what to call it. `side` keeps apart the names of what is in memory."""
        self._sources += 1
        if is_results(source):
            self.results.append(results := read_results(source, side))
            return list(results.contents), results.name
        if isinstance(source, Mapping):
            return given_clips(source, place=side), _places([source])
        if not isinstance(source, str | os.PathLike):
            raise GaitpipeError("Give clips in memory as a mapping from each person to theirs.", "no_name")
        if side == "gallery" and os.path.isfile(source):  # noqa: PTH113
            return _enrolled_clips(self._stack.enter_context(Gallery.open(source))), os.fspath(source)
        return _clips_in(Path(source), self._runner), os.fspath(source)

    def _named(self, clips: Sequence[Clip], place: str) -> list[NamedClip]:
        name_from = self.plan.name_from
        if all(each.first_folder for each in clips) and (
            isinstance(clips[0], _EnrolledClip) or (self.results and name_from is None)
        ):
            return [NamedClip(each, each.first_folder or "") for each in clips]
        named = []
        for each in label_clips(clips, name_from=name_from):
            if each.name is None:
                raise GaitpipeError(f"{each.clip.path}: {each.reason}", "no_name")
            named.append(NamedClip(each.clip, each.name))
        if name_from is None:
            self.warnings += _other_people(named, place)
        return named


class _EnrolledClip(GivenClip):
    """A gallery's walk, which has its name already."""


def _enrolled_clips(gallery: Gallery) -> list[Clip]:
    def load(walk_id: int) -> Walk:
        # Whoever enrolled it has said whose it is.
        return replace(gallery.walk(walk_id), accompanied=False)

    if not (entries := gallery.entries()):
        raise GaitpipeError(f"Nobody is enrolled in {gallery.path}.", "empty_gallery")
    paths = [Path(f"walk {entry.id}") for entry in entries]
    return [
        _EnrolledClip(path, path, entry.name, load=partial(load, entry.id))
        for path, entry in zip(paths, entries, strict=True)
    ]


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


def _other_people(named: Sequence[NamedClip], place: str) -> Iterator[Reason]:
    """Warn if the clips are laid out as a known data set in which the first folders are not the people."""
    for name, file in BUILT_IN.items():
        definition = Definition.read(file)
        found = (definition.recording(each.clip) for each in named)
        if all(ours and ours.named.name not in each.name for ours, each in zip(found, named, strict=True)):
            yield Reason(
                "not_people",
                f"Folders such as {named[0].name} are taken for people, but {place} is laid out as "
                f"{definition.dataset}, where they are not. Use the protocol {name}, or a pattern for names.",
            )
            return


def _places(sources: Sequence[Source]) -> str:
    names = (os.fspath(each) if isinstance(each, str | os.PathLike) else "memory" for each in sources)
    return " and ".join(dict.fromkeys(names))
