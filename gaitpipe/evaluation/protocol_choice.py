"""Turn what a user asks to be enrolled and probed into a protocol."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..batch import AnyPath
from ..errors import GaitpipeError
from .compared_methods import labelled
from .external import ScoreMatrix, is_results
from .patterns import Chooser
from .protocol import NamedClip, Protocol, Split
from .protocol_file import BUILT_IN, CROSS_VALIDATION, PROTOCOLS, Definition
from .sources import Source, Sources, as_list, name_of

_USUAL_FOLDS = 4
_GALLERY_AND_PROBES = "gallery-and-probes"


class _Rules(NamedTuple):
    """The rules by which one folder is split."""

    name: str
    definition: Definition
    file: Path = Path()
    """Where they were read from, if from anywhere."""


@dataclass
class Plan:
    """Which clips to enrol and probe. The fields are the first arguments of `gaitpipe.evaluate`."""

    folder: Source = None
    protocol: AnyPath | None = None
    folds: int | None = None
    gallery: Source = None
    probes: Source = None
    training: Source = None
    name_from: str | None = None
    strangers: int = 0
    rank_clips: bool = False
    short: bool = False

    def __post_init__(self) -> None:
        self._gallery = as_list(self.gallery)
        self._training = as_list(self.training)
        self._conditions = _conditions(self.probes, are_patterns=self.folder is not None)
        self._names_a_protocol = self.protocol is not None or self.folds is not None

    def applied(self, sources: Sources) -> Protocol:
        """Find the clips, and return the protocol for them."""
        self._check()
        if self.folder is None:
            protocol = self._of_separate_sources(sources)
        else:
            protocol = self._of_one_folder(sources)

        protocol.rank_clips = protocol.rank_clips or self.rank_clips
        protocol.strangers = self.strangers
        if self.strangers == 1:
            protocol.description += " The last person by name is never enrolled."
        elif self.strangers > 1:
            protocol.description += f" The last {self.strangers} people by name are never enrolled."
        return protocol

    def _check(self) -> None:
        if self.strangers < 0:
            message = f"The number of strangers can't be {self.strangers}."
            raise GaitpipeError(message, "bad_protocol")
        has_only_a_folder = self.folder is not None and not (self._gallery or self._conditions)
        has_both_sides = self._gallery and self._conditions and not self._names_a_protocol
        if not (has_only_a_folder or has_both_sides):
            message = "Give either one folder and its protocol, or both a gallery and probes."
            raise GaitpipeError(message, "no_protocol")

    def _of_separate_sources(self, sources: Sources) -> Protocol:
        """The protocol in which the gallery, the probes and any training clips lie apart."""
        gallery = []
        for source in self._gallery:
            gallery += sources.enrolled(source)
        probes = []
        for condition, probe_sources in self._conditions.items():
            clips = dict.fromkeys(_named_clips(sources, probe_sources))
            probes += [replace(each, condition=condition) for each in clips]
        tested = {each.name for each in gallery + probes}
        others = _named_clips(sources, self._training)
        training = [each for each in others if each.name not in tested]

        enrolled = name_of(*self._gallery)
        probed = name_of(*chain.from_iterable(self._conditions.values()))
        description = f"The walks in {enrolled} are enrolled, and those in {probed} are tested."
        split = Split(gallery, probes)
        return Protocol(_GALLERY_AND_PROBES, description, [split], training=training)

    def _of_one_folder(self, sources: Sources) -> Protocol:
        """The protocol that splits one folder, or one file of results."""
        rules = self._rules()
        definition = rules.definition
        place = name_of(self.folder)
        named = self._clips_in_folder(sources, rules)

        folder = Path(place).parent if sources.results else Path(place)
        chooser = Chooser(named, place, [folder, folder.absolute().parent, rules.file.parent])
        trained = chooser.people(self._training)
        # The user's own patterns must match, but they may have only a part of a known data set.
        chooser.partial = rules.file in BUILT_IN.values()
        if not trained:
            trained = chooser.people(definition.training)
        if definition.people:
            tested = chooser.people(definition.people)
        else:
            tested = chooser.people(["*"]) - trained
        if not tested:
            message = f"{place} has none of the people whom {rules.name} tests."
            raise GaitpipeError(message, "nothing_to_measure")
        chooser.named = [each for each in named if each.name in tested]

        if definition.probes or definition.splits:
            description = definition.summary or f"The protocol is {rules.name}."
            protocol = Protocol(rules.name, description, list(definition.divided(chooser)))
        else:
            protocol = self._default_protocol(chooser.named, sources, place)
        only_trained = trained - tested
        protocol.training = [each for each in named if each.name in only_trained]
        protocol.rank_clips = definition.rank_clips
        return protocol

    def _clips_in_folder(self, sources: Sources, rules: _Rules) -> list[NamedClip]:
        if not rules.definition.layout:
            return sources.named(self.folder)
        if self.name_from is not None:
            message = f"{rules.name} finds its own names. Leave out the name pattern."
            raise GaitpipeError(message, "bad_protocol")
        return rules.definition.named(sources.clips(self.folder), name_of(self.folder))

    def _rules(self) -> _Rules:
        if self._gallery:
            return _Rules("patterns", self._definition_by_patterns())
        name = CROSS_VALIDATION if self.protocol is None else os.fspath(self.protocol)
        if name == CROSS_VALIDATION:
            # It has no probes, which validation would refuse.
            return _Rules(name, Definition.model_construct())

        file = BUILT_IN.get(name, Path(name))
        if file.suffix.lower() != ".toml":
            choices = f"Choose from {', '.join(PROTOCOLS)}, or give a .toml file."
            raise GaitpipeError(f"There is no protocol {name!r}. {choices}", "bad_protocol")
        if self.folds is not None:
            message = f"{file.stem} fixes its own splits. Leave out the folds."
            raise GaitpipeError(message, "bad_protocol")
        return _Rules(file.stem, Definition.read(file), file)

    def _definition_by_patterns(self) -> Definition:
        gallery = _as_text(self._gallery)
        probes = {name: _as_text(patterns) for name, patterns in self._conditions.items()}
        enrolled = " or ".join(gallery)
        tested = " or ".join(chain.from_iterable(probes.values()))
        description = (
            f"In {name_of(self.folder)}, clips like {enrolled} are enrolled, "
            f"and clips like {tested} are tested."
        )
        return Definition(description=description, gallery=gallery, probes=probes)

    def _default_protocol(
        self, named: Sequence[NamedClip], sources: Sources, place: str
    ) -> Protocol:
        """Cross-validate, unless the rows and columns of a matrix of scores are a split already."""
        matrix = next((each for each in sources.results if isinstance(each, ScoreMatrix)), None)
        is_split = matrix and matrix.probes.keys().isdisjoint(matrix.gallery)
        if matrix and is_split and not self._names_a_protocol:
            gallery = [each for each in named if each.clip in matrix.gallery]
            probes = [each for each in named if each.clip in matrix.probes]
            description = f"The scores in {place} are ranked."
            return Protocol(_GALLERY_AND_PROBES, description, [Split(gallery, probes)])

        folds = _USUAL_FOLDS if self.folds is None else self.folds
        if folds < 2:
            message = f"Cross-validation needs at least 2 folds, not {folds}."
            raise GaitpipeError(message, "bad_protocol")
        description = (
            f"Each person's clips in {place} are dealt into {folds} groups, and each group is "
            "tested with the others enrolled. A person needs two different clips, or two walks in "
            "one, to be tested."
        )
        return Protocol(CROSS_VALIDATION, description, dealt=named, folds=folds)


def _named_clips(sources: Sources, given: Iterable[Source]) -> list[NamedClip]:
    clips = []
    for source in given:
        clips += sources.named(source)
    return clips


def _as_text(patterns: Iterable[Source]) -> list[str]:
    return [os.fspath(pattern) for pattern in patterns]


def _conditions(probes: Source, *, are_patterns: bool) -> dict[str, list[Source]]:
    """Name each condition by its label, or else its pattern or folder. A lone folder is `all`."""
    choices = labelled(probes if _keys_are_labels(probes) else as_list(probes))
    conditions: defaultdict[str, list[Source]] = defaultdict(list)
    for label, source in choices:
        if label:
            name = label
        elif are_patterns or len(choices) > 1:
            name = name_of(source)
        else:
            name = "all"
        conditions[name] += as_list(source)
    return conditions


def _keys_are_labels(probes: Source) -> bool:
    """A mapping gives labels to patterns, paths and results, but people to arrays of masks."""
    if not isinstance(probes, Mapping):
        return False
    values = chain.from_iterable(as_list(value) for value in probes.values())
    return all(isinstance(each, str | os.PathLike) or is_results(each) for each in values)
