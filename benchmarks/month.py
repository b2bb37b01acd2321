"""What height adds over a synthetic month before one camera: python -m benchmarks.month [--walks
FOLDER]

Everyone is enrolled with a walk there and back on the first day. On each later day they pass once,
in a new outfit, on another path and in another light. Every second day is cold, and everyone wears
an overcoat. Nobody reviews. Half of the people are enrolled, and the others are strangers, in
several draws. The passes are filmed as H.264 and go through the whole pipeline.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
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


class Pass(NamedTuple):
    person: str
    day: int
    evidence: Evidence


def is_cold(day: int) -> bool:
    return day % 2 == 1


def film(path: Path, who: int, day: int, way: int) -> None:
    """Day 0 has a pass each `way`, 1 or -1, in one outfit."""
    dress = np.random.default_rng([who, day, 1])
    weather = np.random.default_rng([day, 2])
    outfit = Outfit.random(dress)
    if is_cold(day):
        outfit = in_an_overcoat(outfit, dress)
    look = replace(Look.random(dress), tints=dress_tints(dress))
    lamp = Lamp(
        (weather.normal(0, 0.7), -weather.uniform(0.2, 1)), strength=weather.uniform(0, 0.4)
    )
    exposure = weather.uniform(0.7, 1.15)

    rng = np.random.default_rng([who, day, 3, way + 1])
    person = Person.random(np.random.default_rng(who)).on_another_walk(rng)
    start, end = rng.uniform(-0.6, 0.6) + rng.normal(0, 0.15, 2)
    walker = Walker(person, [(-3 * way, start), (3 * way, end)], outfit=outfit)
    scene = Scene([walker], CAMERA, [lamp], colour=True, looks=[look])
    write_video(
        (cv2.convertScaleAbs(take.picture, alpha=exposure) for take in scene.film(FPS)),
        path,
        fps=FPS,
    )


def passes(folder: Path, people: int, days: int) -> Iterator[Pass]:
    """Each is filmed unless its walk file is in the `folder` already."""
    clip = folder / "pass.mp4"
    for who in range(people):
        for day in range(days + 1):
            for way in (1, -1) if day == 0 else ((-1) ** (who + day // 2),):
                file = folder / f"{who}-{day}-{way}.npz"
                if not file.exists():
                    film(clip, who, day, way)
                    for walk in Pipeline().run(clip).walks[:1]:
                        save_walk(walk, file)
                if file.exists():
                    yield Pass(f"walker-{who}", day, evidence_of(load_walk(file)))


class Answers(NamedTuple):
    """Each array has an entry for every pass that was put to every gallery."""

    enrolled: Array
    right: Array
    named: Array
    scores: Array

    @property
    def stranger_rate(self) -> float:
        return float(self.named[~self.enrolled].mean())

    def named_at(self, stranger_rate: float) -> float:
        """With the threshold that names this share of strangers, chosen in hindsight."""
        threshold = np.quantile(self.scores[~self.enrolled], 1 - stranger_rate)
        return float((self.right & (self.scores > threshold))[self.enrolled].mean())


def answers_to(month: Sequence[Pass]) -> Answers:
    rng = np.random.default_rng(0)
    people = sorted({each.person for each in month})
    rows = []
    for _ in range(DRAWS):
        for half in np.array_split(rng.permutation(people), 2):
            enrolled = [each for each in month if each.day == 0 and each.person in half]
            matcher = OpenSetMatcher((each.person, each.evidence) for each in enrolled)
            for each in month:
                if each.day:
                    verdict = matcher.decide([each.evidence])
                    right = matcher.subjects[verdict.subject] == each.person
                    rows.append(
                        (each.person in half, right, not verdict.doubt, verdict.scores.max())
                    )
    return Answers(*map(np.array, zip(*rows, strict=True)))


def report(label: str, month: Sequence[Pass]) -> None:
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
        month = list(passes(walks or Path(scratch), people, days))
    print(f"{len(month)} walks of {people * (days + 2)} passes")
    print("days | named | misnamed | strangers named | named at gait's stranger rate | named at 1%")
    report("All", month)
    report("Mild", [each for each in month if not is_cold(each.day)])
    report("Cold", [each for each in month if is_cold(each.day) or each.day == 0])


if __name__ == "__main__":
    typer.run(main)
