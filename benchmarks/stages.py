"""Check the published stages and the measures on real walks: python -m benchmarks.stages FOLDER

training/trials/cases.py says what FOLDER holds, which here must be clips.
"""

import argparse
from pathlib import Path

import numpy as np

import gaitpipe
from gaitpipe import Outcome, Pipeline, Walk
from training.trials.cases import Take, matching, people_in, takes_in

SCENES = {
    "d1": "Outdoors",
    "d2": "Outdoors, diagonal",
    "d3": "Outdoors, other clothes",
    "d4": "Indoors",
}
SAME_PERIOD = 0.08
"""The share by which two estimates of one period may differ."""
PACES = ("fs0?", "fn0?", "fq0?")
"""CASIA-C's slow, normal and quick walks."""
CASIA_FPS = 25


def longest_walk(outcome: Outcome) -> Walk | None:
    return max(outcome.walks, key=lambda walk: walk.end - walk.start, default=None)


def published_walks(kth: Path) -> None:
    print(
        "| KTH | Clips | With a walk | That fails no check | With the default pipeline's period |"
    )
    print("|---|---|---|---|---|")
    for scene, title in SCENES.items():
        clips = sorted(kth.glob(f"*/{scene}-*"))
        published = map(longest_walk, gaitpipe.examine(clips, pipeline=Pipeline(published=True)))
        refined = map(longest_walk, gaitpipe.examine(clips))
        found = [(walk, other) for walk, other in zip(published, refined, strict=True) if walk]
        sound = sum(not walk.doubt for walk, _ in found)
        agreeing = sum(
            abs(walk.period / other.period - 1) < SAME_PERIOD for walk, other in found if other
        )
        print(f"| {title} | {len(clips)} | {len(found)} | {sound} | {agreeing} |", flush=True)


def has_every_pace(takes: list[Take], person: str) -> bool:
    return all(matching(takes, pace, [person]) for pace in PACES)


def means_by_pace(measure: str, takes: list[Take], person: str) -> list[float]:
    """The mean of a measure over a person's walks, at each of the `PACES`."""
    means = []
    for pace in PACES:
        values = [getattr(take.walk, measure) for take in matching(takes, pace, [person])]
        means.append(float(np.nanmean(values)))
    return means


def paces(casia_c: Path) -> None:
    takes = list(takes_in(casia_c, pipeline=Pipeline(fps=CASIA_FPS)))
    everyone = people_in(takes, "*")
    people = [person for person in everyone if has_every_pace(takes, person)]
    print(f"| CASIA-C | Slow | Normal | Quick | In that order, of {len(people)} people |")
    print("|---|---|---|---|---|")
    for measure in ("speed", "cadence", "step_length"):
        means = np.array([means_by_pace(measure, takes, person) for person in people])
        in_order = (np.diff(means, axis=1) > 0).all(axis=1).sum()
        medians = " | ".join(f"{each:.3g}" for each in np.nanmedian(means, axis=0))
        print(f"| `{measure}` | {medians} | {in_order} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paces(folder / "casia-c")
    print()
    published_walks(folder / "kth")


if __name__ == "__main__":
    main()
