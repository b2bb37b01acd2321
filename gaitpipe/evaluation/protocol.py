"""A protocol says which clips are enrolled, and which are probed against them."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..inputs import Clip, find_clips

DEFAULT_FOLDS = 4

Digests = Mapping[Clip, str]
"""What tells each clip from the others: its content, or for a walk file that of the video it came from."""


@dataclass(frozen=True)
class NamedClip:
    clip: Clip
    name: str


@dataclass(frozen=True)
class Probe(NamedClip):
    condition: str = "all"
    """Figures are given for each condition."""
    view: str | None = None


@dataclass(frozen=True)
class Split:
    """One gallery, and the probes that are searched for in it."""

    gallery: Sequence[NamedClip]
    probes: Sequence[Probe]
    view: str | None = None
    """In a cross-view protocol, the gallery's. Probes in the same view are left out of the figures."""


@dataclass(frozen=True)
class Protocol:
    name: str
    description: str
    clips: Sequence[Clip]
    divide: Callable[[Digests], Sequence[Split]]

    @classmethod
    def fixed(cls, name: str, description: str, splits: Sequence[Split]) -> "Protocol":
        clips = dict.fromkeys(each.clip for split in splits for each in (*split.gallery, *split.probes))
        return cls(name, description, list(clips), lambda _: splits)

    def splits(self, digests: Digests) -> list[Split]:
        """Return the splits, having checked that each is fair and that there is something to measure."""
        splits = [split for split in self.divide(digests) if split.gallery and split.probes]
        for split in splits:
            _refuse_shared_clips(split, digests)
        if not any({each.name for each in s.gallery} & {each.name for each in s.probes} for s in splits):
            raise GaitpipeError(
                f"Nobody has a clip both in the gallery and among the probes. {self.description}"
            )
        return splits


def two_folders(gallery: Path, probes: Path, *, name_from: str | None = None) -> Protocol:
    """Enrol one folder and probe with another. Probes of people who aren't in the gallery are strangers."""
    enrolled = _named_clips(gallery, name_from)
    probed = [Probe(each.clip, each.name) for each in _named_clips(probes, name_from)]
    description = f"The gallery is {gallery}, and the probes are {probes}."
    return Protocol.fixed("gallery-and-probes", description, [Split(enrolled, probed)])


def cross_validation(folder: Path, *, folds: int = DEFAULT_FOLDS, name_from: str | None = None) -> Protocol:
    """Deal each person's clips into `folds`, and probe with each fold against the others."""
    if folds < 2:
        raise GaitpipeError(f"Cross-validation needs at least 2 folds, not {folds}.")
    clips = _named_clips(folder, name_from)
    description = (
        f"Each person's clips in {folder} are dealt into {folds} folds, and each fold is probed against "
        "the others. A person needs two different clips to be probed."
    )
    return Protocol(
        "cross-validation", description, [each.clip for each in clips], partial(_deal, clips, folds)
    )


def clips_in(folder: Path) -> list[Clip]:
    if not os.path.isdir(folder):  # noqa: PTH112
        raise GaitpipeError(f"{folder} is not a folder. Evaluation takes folders of labelled clips.")
    return find_clips([folder])


def _named_clips(folder: Path, name_from: str | None) -> list[NamedClip]:
    named = []
    for each in label_clips(clips_in(folder), name_from=name_from):
        if each.name is None:
            raise GaitpipeError(f"{each.clip.path}: {each.reason}")
        named.append(NamedClip(each.clip, each.name))
    return named


def _deal(clips: Sequence[NamedClip], folds: int, digests: Digests) -> list[Split]:
    # Copies of a clip, and walk files from one video, have one digest and so stay in one fold.
    fold_of: dict[str, int] = {}
    dealt: Counter[str] = Counter()
    for each in clips:
        if digests[each.clip] not in fold_of:
            fold_of[digests[each.clip]] = dealt[each.name] % folds
            dealt[each.name] += 1

    probed = [each for each in clips if dealt[each.name] > 1]
    splits = []
    for fold in sorted(set(fold_of.values())):
        held_out = {each: None for each in probed if fold_of[digests[each.clip]] == fold}
        gallery = [each for each in clips if each not in held_out]
        splits.append(Split(gallery, [Probe(each.clip, each.name) for each in held_out]))
    return splits


def _refuse_shared_clips(split: Split, digests: Digests) -> None:
    enrolled = {digests[each.clip]: each.clip for each in split.gallery}
    shared = [probe.clip for probe in split.probes if digests[probe.clip] in enrolled]
    if shared:
        raise GaitpipeError(
            f"The probe {shared[0].path} is the same clip as {enrolled[digests[shared[0]]].path} in the "
            "gallery, and would only find itself. Remove it from one side"
            + (f", and likewise {len(shared) - 1:,} more." if shared[1:] else ".")
        )
