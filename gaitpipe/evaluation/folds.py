"""Cross-validation over each person's recordings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from ..errors import GaitpipeError
from .protocol import Contents, NamedClip, Probe, Protocol, Span, Split

CROSS_VALIDATION = "cross-validation"
DEFAULT_FOLDS = 4

_Unit = tuple[str, Span | None]
"""What stays in one fold: a recording's digest, and which pass if they are kept apart."""


def cross_validation(clips: Sequence[NamedClip], folds: int, *, place: str) -> Protocol:
    """Deal each person's clips into `folds`, and probe with each fold against the others."""
    if folds < 2:
        raise GaitpipeError(f"Cross-validation needs at least 2 folds, not {folds}.", "bad_protocol")
    description = (
        f"Each person's clips in {place} are dealt into {folds} groups, and each group is tested with the "
        "others enrolled. A person needs two different clips, or two passes in one, to be tested."
    )
    return Protocol(CROSS_VALIDATION, description, clips, partial(_deal, clips, folds))


def _deal(clips: Sequence[NamedClip], folds: int, contents: Contents) -> list[Split]:
    people = defaultdict(list)
    for each in clips:
        people[each.name].append(each)
    units = {each: unit for own in people.values() for each, unit in _units(own, contents).items()}

    fold_of: dict[_Unit, int] = {}
    dealt: Counter[str] = Counter()
    for each, unit in units.items():
        if unit not in fold_of:
            fold_of[unit] = dealt[each.name] % folds
            dealt[each.name] += 1

    probed = {each: fold_of[unit] for each, unit in units.items() if dealt[each.name] > 1}
    return [
        Split(
            [each for each in units if probed.get(each) != fold],
            [Probe(each.clip, each.name, each.walk) for each in probed if probed[each] == fold],
        )
        for fold in sorted(set(probed.values()))
    ]


def _units(clips: Sequence[NamedClip], contents: Contents) -> dict[NamedClip, _Unit]:
    """Return one person's recordings, or their passes if there is only one recording.

    Passes of one recording share clothes and light, so separate recordings are the fairer test.
    """
    digests = {contents[each.clip].digest for each in clips}
    passes = sorted({span for each in clips for span in contents[each.clip].walks})
    if len(digests) > 1 or len(passes) < 2 or any(one.overlaps(later) for one, later in pairwise(passes)):
        return {each: (contents[each.clip].digest, None) for each in clips}
    return {
        replace(each, walk=index): (contents[each.clip].digest, span)
        for each in clips
        for index, span in enumerate(contents[each.clip].walks)
    }
