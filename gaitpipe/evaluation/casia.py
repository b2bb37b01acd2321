"""Protocols for the CASIA gait databases, recognised by the names of their folders and files."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from ..errors import GaitpipeError
from ..inputs import Clip
from .protocol import NamedClip, Probe, Protocol, Split

_LAYOUTS = {
    "A": (r"(?P<name>[^/]+)/(?P<view>00|45|90)_(?P<take>[1-4])\b", "NAME/00_1"),
    "B": (
        r"(?P<name>\d{3})[-/](?P<take>(nm|bg|cl)-\d\d)[-/](?P<view>\d{3})\b",
        "001/nm-01/090 or 001-nm-01-090.avi",
    ),
    "C": (r"(?P<name>[^/]+)/(?P<take>f[nsqb]\d\d)(?P<view>)\b", "001/fn00"),
}


@dataclass(frozen=True)
class _Recording:
    clip: Clip
    name: str
    take: str
    view: str


def casia_protocol(name: str, clips: Sequence[Clip], *, place: str) -> Protocol:
    """Return one of the `CASIA_PROTOCOLS` for those `clips` that are laid out as its database is."""
    database, divide = CASIA_PROTOCOLS[name]
    pattern, example = _LAYOUTS[database]
    recordings = [
        _Recording(clip, found["name"], found["take"], found["view"])
        for clip in clips
        if (found := re.search(pattern, clip.relative.as_posix()))
    ]
    if not recordings:
        raise GaitpipeError(
            f"{place} isn't laid out as CASIA-{database}, whose clips are like {example}.", "bad_protocol"
        )
    return Protocol.fixed(name, *divide(recordings))


def _casia_a(recordings: Sequence[_Recording]) -> tuple[str, list[Split]]:
    splits = []
    for view, condition in {"00": "side", "45": "oblique", "90": "frontal"}.items():
        seen = [each for each in recordings if each.view == view]
        splits.append(_split(seen, ("1", "2"), {condition: ("3", "4")}))
    return "CASIA-A: in each view, walks 1 and 2 are enrolled, and walks 3 and 4 are tested.", splits


def _casia_b_side(recordings: Sequence[_Recording]) -> tuple[str, list[Split]]:
    side = [each for each in recordings if each.view == "090"]
    split = _split(side, ("nm-01", "nm-02", "nm-03"), {"normal": ("nm-04", "nm-05", "nm-06")})
    return "CASIA-B at 90 degrees: nm-01 to nm-03 are enrolled, and nm-04 to nm-06 are tested.", [split]


def _casia_b_cross_view(recordings: Sequence[_Recording]) -> tuple[str, list[Split]]:
    tested = [each for each in recordings if 75 <= int(each.name) <= 124]
    conditions = {"normal": ("nm-05", "nm-06"), "bag": ("bg-01", "bg-02"), "coat": ("cl-01", "cl-02")}
    probes = [
        Probe(each.clip, each.name, condition=condition, view=each.view)
        for condition, takes in conditions.items()
        for each in tested
        if each.take in takes
    ]
    splits = []
    for view in sorted({each.view for each in tested}):
        seen = [each for each in tested if each.view == view]
        splits.append(Split(_gallery(seen, ("nm-01", "nm-02", "nm-03", "nm-04")), probes, view))
    description = (
        "CASIA-B, subjects 075 to 124: nm-01 to nm-04 are enrolled one view at a time, and the other walks "
        "in every view are tested. The figures leave out tests in the enrolled view."
    )
    return description, splits


def _casia_c(recordings: Sequence[_Recording]) -> tuple[str, list[Split]]:
    conditions = {
        "normal": ("fn02", "fn03"),
        "slow": ("fs00", "fs01"),
        "quick": ("fq00", "fq01"),
        "bag": ("fb00", "fb01"),
    }
    split = _split(recordings, ("fn00", "fn01"), conditions)
    return "CASIA-C: fn00 and fn01 are enrolled, and the other walks are tested.", [split]


def _gallery(recordings: Sequence[_Recording], takes: Collection[str]) -> list[NamedClip]:
    return [NamedClip(each.clip, each.name) for each in recordings if each.take in takes]


def _split(
    recordings: Sequence[_Recording], enrolled: Collection[str], conditions: Mapping[str, Collection[str]]
) -> Split:
    probes = [
        Probe(each.clip, each.name, condition=condition)
        for condition, takes in conditions.items()
        for each in recordings
        if each.take in takes
    ]
    return Split(_gallery(recordings, enrolled), probes)


CASIA_PROTOCOLS: dict[str, tuple[str, Callable[[Sequence[_Recording]], tuple[str, list[Split]]]]] = {
    "casia-a": ("A", _casia_a),
    "casia-b-side": ("B", _casia_b_side),
    "casia-b-cross-view": ("B", _casia_b_cross_view),
    "casia-c": ("C", _casia_c),
}
"""Each protocol's database, and how it divides the recordings."""
