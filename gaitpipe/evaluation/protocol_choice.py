"""Turn what a user asks to be enrolled and probed into a protocol."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ..batch import AnyPath
from ..errors import GaitpipeError
from .compared_methods import labelled
from .external.results import ScoreMatrix, is_results
from .patterns import Chooser
from .protocol import NamedClip, Protocol, Split
from .protocol_file import BUILT_IN, CROSS_VALIDATION, PROTOCOLS, Definition
from .sources import Source, Sources, as_list, called

_USUAL_FOLDS = 4


@dataclass
class Plan:
    """Which clips to enrol and to probe. The fields are the first arguments of `gaitpipe.evaluate`."""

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
        self.gallery, self.training = as_list(self.gallery), as_list(self.training)
        self.probes = _conditions(self.probes, are_patterns=self.folder is not None)
        self._has_no_protocol = self.protocol is None and self.folds is None

    def applied(self, sources: Sources) -> Protocol:
        """Find the clips, and return the protocol for them."""
        if self.strangers < 0:
            raise GaitpipeError(
                f"The number of strangers can't be {self.strangers}.", "bad_protocol"
            )
        has_one_folder = self.folder is not None and not (self.gallery or self.probes)
        if not (has_one_folder or (self.gallery and self.probes and self._has_no_protocol)):
            message = "Give either one folder and its protocol, or both a gallery and probes."
            raise GaitpipeError(message, "no_protocol")
        protocol = self._apart(sources) if self.folder is None else self._divided(sources)
        if self.strangers:
            who = (
                "person by name is"
                if self.strangers == 1
                else f"{self.strangers} people by name are"
            )
            protocol.description += f" The last {who} never enrolled."
        return replace(
            protocol, rank_clips=protocol.rank_clips or self.rank_clips, strangers=self.strangers
        )

    def _apart(self, sources: Sources) -> Protocol:
        gallery = [each for source in self.gallery for each in sources.enrolled(source)]
        probes = [
            replace(each, condition=condition)
            for condition, own in self.probes.items()
            for each in dict.fromkeys(chain(*map(sources.named, own)))
        ]
        enrolled, probed = called(*self.gallery), called(*chain(*self.probes.values()))
        description = f"The walks in {enrolled} are enrolled, and those in {probed} are tested."
        tested = {each.name for each in (*gallery, *probes)}
        training = [
            each for each in chain(*map(sources.named, self.training)) if each.name not in tested
        ]
        return Protocol(
            "gallery-and-probes", description, [Split(gallery, probes)], training=training
        )

    def _divided(self, sources: Sources) -> Protocol:
        (name, definition, file), place = self._definition(), called(self.folder)
        if not definition.layout:
            named = sources.named(self.folder)
        elif self.name_from is None:
            named = definition.named(sources.clips(self.folder), place)
        else:
            raise GaitpipeError(
                f"{name} finds its own names. Leave out the name pattern.", "bad_protocol"
            )
        folder = Path(place).parent if sources.results else Path(place)
        chooser = Chooser(named, place, [folder, folder.absolute().parent, file.parent])
        trained = chooser.people(self.training)
        chooser.partial = file in BUILT_IN.values()
        trained = trained or chooser.people(definition.training)
        tested = (
            chooser.people(definition.people)
            if definition.people
            else chooser.people(["*"]) - trained
        )
        if not tested:
            raise GaitpipeError(
                f"{place} has none of the people whom {name} tests.", "nothing_to_measure"
            )
        chooser.named = [each for each in named if each.name in tested]

        if definition.probes or definition.splits:
            description = ": ".join(filter(None, [definition.dataset, definition.description]))
            splits = list(definition.divided(chooser))
            protocol = Protocol(name, description or f"The protocol is {name}.", splits)
        else:
            protocol = self._undefined(chooser.named, sources, place)
        training = [each for each in named if each.name in trained and each.name not in tested]
        return replace(protocol, training=training, rank_clips=definition.rank_clips)

    def _definition(self) -> tuple[str, Definition, Path]:
        """The protocol's name, what it says, and its file if it has one."""
        if self.gallery:
            gallery = list(map(os.fspath, self.gallery))
            probes = {
                condition: list(map(os.fspath, own)) for condition, own in self.probes.items()
            }
            description = (
                f"In {called(self.folder)}, clips like {' or '.join(gallery)} are enrolled, "
                f"and clips like {' or '.join(chain(*probes.values()))} are tested."
            )
            return (
                "patterns",
                Definition(description=description, gallery=gallery, probes=probes),
                Path(),
            )
        if self.protocol is None or (name := os.fspath(self.protocol)) == CROSS_VALIDATION:
            return CROSS_VALIDATION, Definition.model_construct(), Path()
        if (file := BUILT_IN.get(name, Path(name))).suffix.lower() != ".toml":
            choices = f"Choose from {', '.join(PROTOCOLS)}, or give a .toml file."
            raise GaitpipeError(f"There is no protocol {name!r}. {choices}", "bad_protocol")
        if self.folds is not None:
            raise GaitpipeError(
                f"{file.stem} fixes its own splits. Leave out the folds.", "bad_protocol"
            )
        return file.stem, Definition.read(file), file

    def _undefined(self, named: Sequence[NamedClip], sources: Sources, place: str) -> Protocol:
        """Cross-validate, unless the rows and columns of a matrix of scores are a split already."""
        matrix = next((each for each in sources.results if isinstance(each, ScoreMatrix)), None)
        if matrix and self._has_no_protocol and matrix.probes.keys().isdisjoint(matrix.gallery):
            gallery = [each for each in named if each.clip in matrix.gallery]
            split = Split(gallery, [each for each in named if each.clip in matrix.probes])
            return Protocol("gallery-and-probes", f"The scores in {place} are ranked.", [split])
        if (folds := _USUAL_FOLDS if self.folds is None else self.folds) < 2:
            raise GaitpipeError(
                f"Cross-validation needs at least 2 folds, not {folds}.", "bad_protocol"
            )
        description = (
            f"Each person's clips in {place} are dealt into {folds} groups, and each group is tested with "
            "the others enrolled. A person needs two different clips, or two passes in one, to be tested."
        )
        return Protocol(CROSS_VALIDATION, description, dealt=named, folds=folds)


def _conditions(probes: Source, *, are_patterns: bool) -> dict[str, list[Source]]:
    """Name each condition by its label, or else by its pattern or folder. One folder alone is `all`."""
    # A mapping gives labels to patterns, paths and results, but people to arrays of masks.
    values = chain(*map(as_list, probes.values())) if isinstance(probes, Mapping) else [None]
    has_labels = all(isinstance(each, str | os.PathLike) or is_results(each) for each in values)
    pairs = labelled(probes if has_labels else as_list(probes))
    found: defaultdict[str, list[Source]] = defaultdict(list)
    for label, own in pairs:
        found[label or (called(own) if are_patterns or len(pairs) > 1 else "all")] += as_list(own)
    return found
