"""Turn what a user asks to be enrolled and probed into a protocol."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from .definition import BUILT_IN, PROTOCOLS, Definition
from .entrants import labelled
from .folds import CROSS_VALIDATION, DEFAULT_FOLDS, cross_validation
from .outside import ScoreMatrix, is_results
from .patterns import Chooser, Recording
from .protocol import NamedClip, Probe, Protocol, Split
from .sources import Source, Sources, as_list, called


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

    def applied(self, sources: Sources) -> Protocol:
        """Find the clips, and return the protocol for them."""
        if self.strangers < 0:
            raise GaitpipeError(f"The number of strangers can't be {self.strangers}.", "bad_protocol")
        has_one_folder = self.folder is not None and not (self.gallery or self.probes)
        if not (has_one_folder or (self.gallery and self.probes and self._has_no_protocol)):
            raise GaitpipeError(
                "Give either one folder and its protocol, or both a gallery and probes.", "no_protocol"
            )
        protocol = self._apart(sources) if self.folder is None else self._divided(sources)
        protocol = replace(protocol, rank_clips=protocol.rank_clips or self.rank_clips)
        return protocol.with_strangers(self.strangers) if self.strangers else protocol

    @property
    def _has_no_protocol(self) -> bool:
        return self.protocol is None and self.folds is None

    def _apart(self, sources: Sources) -> Protocol:
        gallery = [each for source in self.gallery for each in sources.enrolled(source)]
        probes = [
            Probe(each.clip, each.name, condition=condition)
            for condition, own in self.probes.items()
            for each in dict.fromkeys(chain(*map(sources.named, own)))
        ]
        enrolled, probed = called(self.gallery), called(chain(*self.probes.values()))
        description = f"The walks in {enrolled} are enrolled, and those in {probed} are tested."
        tested = {each.name for each in (*gallery, *probes)}
        training = [each for each in chain(*map(sources.named, self.training)) if each.name not in tested]
        protocol = Protocol.fixed("gallery-and-probes", description, [Split(gallery, probes)])
        return replace(protocol, training=training)

    def _divided(self, sources: Sources) -> Protocol:
        (name, definition, file), place = self._definition(), called([self.folder])
        if not definition.layout:
            recordings = list(map(Recording, sources.named(self.folder)))
        elif self.name_from is None:
            recordings = definition.recordings(sources.clips(self.folder), place)
        else:
            raise GaitpipeError(f"{name} finds its own names. Leave out the name pattern.", "bad_protocol")
        folder = Path(place).parent if sources.results else Path(place)
        chooser = Chooser(recordings, place, [folder, folder.absolute().parent, file.parent])
        trained = chooser.people(self.training)
        chooser = replace(chooser, partial=file in BUILT_IN.values())
        trained = trained or chooser.people(definition.training)
        tested = chooser.people(definition.people) if definition.people else chooser.people(["*"]) - trained
        if not tested:
            raise GaitpipeError(f"{place} has none of the people whom {name} tests.", "nothing_to_measure")
        chooser = replace(chooser, recordings=[each for each in recordings if each.named.name in tested])

        if not (definition.probes or definition.splits):
            protocol = self._undefined([each.named for each in chooser.recordings], sources, place)
        else:
            description = ": ".join(filter(None, [definition.dataset, definition.description]))
            splits = list(definition.divided(chooser))
            protocol = Protocol.fixed(name, description or f"The protocol is {name}.", splits)
        training = [each.named for each in recordings if each.named.name in trained - tested]
        return replace(protocol, training=training, rank_clips=definition.rank_clips)

    def _definition(self) -> tuple[str, Definition, Path]:
        """The protocol's name, what it says, and its file if it has one."""
        if self.gallery:
            gallery = list(map(os.fspath, self.gallery))
            probes = {condition: list(map(os.fspath, own)) for condition, own in self.probes.items()}
            description = (
                f"In {called([self.folder])}, clips like {' or '.join(gallery)} are enrolled, "
                f"and clips like {' or '.join(chain(*probes.values()))} are tested."
            )
            return "patterns", Definition(description=description, gallery=gallery, probes=probes), Path()
        if self.protocol is None or self.protocol == CROSS_VALIDATION:
            return CROSS_VALIDATION, Definition.model_construct(), Path()
        file = BUILT_IN.get(self.protocol, Path(self.protocol))
        if file.suffix.lower() != ".toml":
            choices = f"Choose from {', '.join(PROTOCOLS)}, or give a .toml file."
            raise GaitpipeError(f"There is no protocol {self.protocol!r}. {choices}", "bad_protocol")
        if self.folds is not None:
            raise GaitpipeError(f"{file.stem} fixes its own splits. Leave out the folds.", "bad_protocol")
        return file.stem, Definition.read(file), file

    def _undefined(self, named: Sequence[NamedClip], sources: Sources, place: str) -> Protocol:
        """Cross-validate, unless the rows and columns of a matrix of scores are a split already."""
        matrix = next((each for each in sources.results if isinstance(each, ScoreMatrix)), None)
        if matrix and self._has_no_protocol and matrix.probes.keys().isdisjoint(matrix.gallery):
            probes = [Probe(each.clip, each.name) for each in named if each.clip in matrix.probes]
            split = Split([each for each in named if each.clip in matrix.gallery], probes)
            return Protocol.fixed("gallery-and-probes", f"The scores in {place} are ranked.", [split])
        return cross_validation(named, DEFAULT_FOLDS if self.folds is None else self.folds, place=place)


def conditions(probes: Any, *, are_patterns: bool) -> dict[str, list[Source]]:
    """Name each condition by its label, or else by its pattern or folder. One folder alone is `all`."""
    # A mapping gives labels to patterns, paths and results, but people to arrays of masks.
    has_labels = (
        isinstance(probes, Mapping)
        and not is_results(probes)
        and all(
            isinstance(each, str | os.PathLike) or is_results(each)
            for each in chain(*map(as_list, probes.values()))
        )
    )
    pairs = labelled(probes if has_labels else as_list(probes))
    found: defaultdict[str, list[Source]] = defaultdict(list)
    for label, own in pairs:
        found[label or (called([own]) if are_patterns or len(pairs) > 1 else "all")] += as_list(own)
    return found
