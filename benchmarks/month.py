"""Measure what height adds, over a synthetic month before one camera.

    python -m benchmarks.month [--walks FOLDER]

Everyone is enrolled with a walk there and back on the first day. On each later day they pass once,
in a new outfit, on another path and in another light. Every second day is cold, and everyone wears
an overcoat. Nobody reviews. Half of the people are enrolled, and the others are strangers, in
several draws. The passes are filmed as H.264 and go through the whole pipeline.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import typer

from gaitpipe import Pipeline
from gaitpipe.identification.clues import no_clues
from gaitpipe.identification.evidence import Evidence, evidence_of
from gaitpipe.identification.matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher
from gaitpipe.models.recognizer import Array
from gaitpipe.simulator import Camera, Lamp, Outfit, Person, Scene, Walker, write_video
from gaitpipe.simulator.colours import dress_tints
from gaitpipe.simulator.drawing import Look
from gaitpipe.walkfile import load_walk, save_walk
from training.people.population import in_an_overcoat

CAMERA = Camera(distance=6, height=2.2)
FPS = 15
DRAWS = 5


class DatedWalk(NamedTuple):
    person: str
    day: int
    evidence: Evidence


def is_cold(day: int) -> bool:
    return day % 2 == 1


def film(path: Path, who: int, day: int, way: int) -> None:
    """Film one person going by. `way` is 1 or -1, and changes neither the outfit nor the light."""
    dress = np.random.default_rng([who, day, 1])
    weather = np.random.default_rng([day, 2])
    outfit = Outfit.random(dress)
    if is_cold(day):
        outfit = in_an_overcoat(outfit, dress)
    look = replace(Look.random(dress), tints=dress_tints(dress))
    slant = (weather.normal(0, 0.7), -weather.uniform(0.2, 1))
    lamp = Lamp(slant, strength=weather.uniform(0, 0.4))
    exposure = weather.uniform(0.7, 1.15)

    rng = np.random.default_rng([who, day, 3, way + 1])
    person = Person.random(np.random.default_rng(who)).on_another_walk(rng)
    start, end = rng.uniform(-0.6, 0.6) + rng.normal(0, 0.15, 2)
    walker = Walker(person, [(-3 * way, start), (3 * way, end)], outfit=outfit)
    scene = Scene([walker], CAMERA, [lamp], colour=True, looks=[look])
    pictures = (cv2.convertScaleAbs(take.picture, alpha=exposure) for take in scene.film(FPS))
    write_video(pictures, path, fps=FPS)


def ways_of(who: int, day: int) -> tuple[int, ...]:
    """Both ways on day 0, and after that one way, which changes every two days."""
    if day == 0:
        return (1, -1)
    return (1,) if (who + day // 2) % 2 == 0 else (-1,)


def walks_of_month(folder: Path, people: int, days: int) -> Iterator[DatedWalk]:
    """The walks that the pipeline finds. Those whose files are in `folder` aren't filmed again."""
    clip = folder / "pass.mp4"
    for who, day in product(range(people), range(days + 1)):
        for way in ways_of(who, day):
            file = folder / f"{who}-{day}-{way}.npz"
            if not file.exists():
                film(clip, who, day, way)
                walks = Pipeline().run(clip).walks
                if not walks:
                    continue
                save_walk(walks[0], file)
            yield DatedWalk(f"walker-{who}", day, evidence_of(load_walk(file)))


class Answers(NamedTuple):
    """Each array has an entry for every probe of every gallery."""

    enrolled: Array
    right: Array
    named: Array
    scores: Array

    @property
    def stranger_rate(self) -> float:
        return float(self.named[~self.enrolled].mean())

    def named_at(self, stranger_rate: float) -> float:
        """The share rightly named, at the threshold that names this share of the strangers."""
        threshold = np.quantile(self.scores[~self.enrolled], 1 - stranger_rate)
        return float((self.right & (self.scores > threshold))[self.enrolled].mean())


def answers_to(month: Sequence[DatedWalk]) -> Answers:
    rng = np.random.default_rng(0)
    people = sorted({each.person for each in month})
    probes = [walk for walk in month if walk.day > 0]
    enrolled = []
    right = []
    named = []
    scores = []
    for _ in range(DRAWS):
        for half in np.array_split(rng.permutation(people), 2):
            gallery = [walk for walk in month if walk.day == 0 and walk.person in half]
            matcher = OpenSetMatcher((walk.person, walk.evidence) for walk in gallery)
            for probe in probes:
                verdict = matcher.decide([probe.evidence])
                enrolled.append(probe.person in half)
                right.append(matcher.subjects[verdict.subject] == probe.person)
                named.append(not verdict.doubt)
                scores.append(verdict.scores.max())
    return Answers(np.array(enrolled), np.array(right), np.array(named), np.array(scores))


def report(label: str, month: Sequence[DatedWalk]) -> None:
    without_clues = [
        each._replace(evidence=replace(each.evidence, clues=no_clues())) for each in month
    ]
    by_gait = answers_to(without_clues)
    for evidence, answers in {"gait": by_gait, "gait and height": answers_to(month)}.items():
        shares = (
            (answers.named & answers.right)[answers.enrolled].mean(),
            (answers.named & ~answers.right)[answers.enrolled].mean(),
            answers.stranger_rate,
            answers.named_at(by_gait.stranger_rate),
            answers.named_at(DEFAULT_FALSE_MATCH_RATE),
        )
        print(f"{label}, {evidence}", *(f"{each:.2%}" for each in shares), sep=" | ")


def main(
    people: int = 20,
    days: int = 30,
    walks: Annotated[
        Path | None, typer.Option(help="A folder that keeps the walks for later runs.")
    ] = None,
) -> None:
    with TemporaryDirectory() as scratch:
        month = list(walks_of_month(walks or Path(scratch), people, days))
    print(f"{len(month)} walks of {people * (days + 2)} passes")
    print("days | named | misnamed | strangers named | named at gait's stranger rate | named at 1%")
    report("All", month)
    report("Mild", [each for each in month if not is_cold(each.day)])
    report("Cold", [each for each in month if is_cold(each.day) or each.day == 0])


if __name__ == "__main__":
    typer.run(main)
