"""Rank-1 on real walks, to follow a training run by. Nothing here reaches the weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

import numpy as np

from gaitpipe.models.fusion import FusedMatcher
from gaitpipe.stages.arrays import Floats
from gaitpipe.stages.templates.embedding import network_inputs
from gaitpipe.walkfile import load_walk

CASES = {
    "indoors": ("kth/*/d1-?", "kth/*/d4-?"),
    "outdoors": ("kth/*/d4-?", "kth/*/d1-?"),
    "clothes": ("kth/*/d[14]-?", "kth/*/d3-?"),
    "from clothes": ("kth/*/d3-?", "kth/*/d[14]-?"),
    "diagonal": ("kth/*/d1-?", "kth/*/d2-?"),
    "from diagonal": ("kth/*/d2-?", "kth/*/d1-?"),
    "cross-view": ("casia-a/*/00_?", "casia-a/*/45_?"),
    "from 45": ("casia-a/*/45_?", "casia-a/*/00_?"),
    "to frontal": ("casia-a/*/45_?", "casia-a/*/90_?"),
    "pace": ("casia-c/*/fn0[01]", "casia-c/*/f[sq]0?"),
    "bag": ("casia-c/*/fn0[01]", "casia-c/*/fb0?"),
}
"""The hard cases: patterns of the enrolled clips, and of the probes."""


@dataclass(frozen=True)
class RealWalks:
    clips: Sequence[str]
    """Each as SET/PERSON/CLIP."""
    inputs: Floats
    """(clips, draws, planes, 64, 48), for each clip's longest walk."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """`folder` holds SET/PERSON/CLIP/*.npz, as `gaitpipe process` writes each set."""
        clips, inputs = [], []
        for clip in sorted(
            {path.parent for case in CASES.values() for each in case for path in folder.glob(f"{each}/*.npz")}
        ):
            clips.append(clip.relative_to(folder).as_posix())
            inputs.append(
                network_inputs(max(map(load_walk, clip.glob("*.npz")), key=lambda walk: walk.cycles))
            )
        if not clips:
            raise SystemExit(f"{folder} holds no walk files of kth, casia-a or casia-c")
        return cls(clips, np.stack(inputs))

    def scores(self, samples: Floats) -> dict[str, float]:
        """The percentage ranked first in each case and on average, given each clip's (parts, features)."""
        people, scores = np.array([clip.rpartition("/")[0] for clip in self.clips]), {}
        for name, patterns in CASES.items():
            enrolled, probes = (np.array([fnmatch(clip, each) for clip in self.clips]) for each in patterns)
            probes &= np.isin(people, people[enrolled])
            if probes.any():
                named = FusedMatcher().fit(samples[enrolled], people[enrolled]).predict(samples[probes])
                scores[name] = 100 * float(np.mean(named == people[probes]))
        scores["mean"] = float(np.mean(list(scores.values())))
        return {name: round(score, 1) for name, score in scores.items()}
