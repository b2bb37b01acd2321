"""What height adds over a synthetic month before one camera: python -m benchmarks.month [--walks FOLDER]

Everyone is enrolled with a walk there and back on the first day. On each later day they pass once, in a new
outfit, on another path and in another light. Every second day is cold, and everyone wears an overcoat.
Nobody reviews. Half of the people are enrolled, and the others are strangers, in several draws.
The passes are filmed as H.264 and go through the whole pipeline.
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
from gaitpipe.identification.description import Description, describe
from gaitpipe.identification.matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher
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
    description: Description


def is_cold(day: int) -> bool:
    return day % 2 == 1


def film(path: Path, who: int, day: int, way: int) -> None:
    """Day 0 has a pass each `way`, 1 or -1, in one outfit."""
    dress, weather = np.random.default_rng([who, day, 1]), np.random.default_rng([day, 2])
    outfit = Outfit.random(dress)
    if is_cold(day):
        outfit = in_an_overcoat(outfit, dress)
    look = replace(Look.random(dress), tints=dress_tints(dress))
    lamp = Lamp((weather.normal(0, 0.7), -weather.uniform(0.2, 1)), strength=weather.uniform(0, 0.4))
    exposure = weather.uniform(0.7, 1.15)

    rng = np.random.default_rng([who, day, 3, way + 1])
    person = Person.random(np.random.default_rng(who)).on_another_walk(rng)
    start, end = rng.uniform(-0.6, 0.6) + rng.normal(0, 0.15, 2)
    walker = Walker(person, [(-3 * way, start), (3 * way, end)], outfit=outfit)
    scene = Scene([walker], CAMERA, [lamp], colour=True, looks=[look])
    write_video(
        (cv2.convertScaleAbs(take.picture, alpha=exposure) for take in scene.film(FPS)), path, fps=FPS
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
                    yield Pass(f"walker-{who}", day, describe(load_walk(file)))


def report(label: str, month: Sequence[Pass]) -> None:
    rng, people = np.random.default_rng(0), sorted({each.person for each in month})
    answers = []
    for _ in range(DRAWS):
        for half in np.array_split(rng.permutation(people), 2):
            enrolled = [each for each in month if each.day == 0 and each.person in half]
            matcher = OpenSetMatcher((each.person, each.description) for each in enrolled)
            for each in month:
                if each.day:
                    verdict = matcher.decide([each.description])
                    right = matcher.subjects[verdict.subject] == each.person
                    answers.append((each.person in half, right, not verdict.doubt, verdict.scores.max()))
    known, right, named, scores = map(np.array, zip(*answers, strict=True))
    passing = scores > np.quantile(scores[~known], 1 - DEFAULT_FALSE_MATCH_RATE)
    shares = (
        right[known],
        (right & named)[known],
        (~right & named)[known],
        named[~known],
        (right & passing)[known],
    )
    print(label, *(f"{each.mean():.1%}" for each in shares), sep=" | ")


def main(
    people: int = 20,
    days: int = 30,
    walks: Annotated[Path | None, typer.Option(help="A folder that keeps the walks for later runs.")] = None,
) -> None:
    with TemporaryDirectory() as scratch:
        month = list(passes(walks or Path(scratch), people, days))
    print(f"{len(month)} walks of {people * (days + 2)} passes")
    print("days, evidence | ranked first | named | misnamed | strangers named | named at 1% of strangers")
    enrolment = [each for each in month if each.day == 0]
    cold = [each for each in month if is_cold(each.day)]
    mild = [each for each in month if not is_cold(each.day)]
    for days_name, chosen in {"All": month, "Mild": mild, "Cold": enrolment + cold}.items():
        by_gait = [each._replace(description=replace(each.description, clues=no_clues())) for each in chosen]
        report(f"{days_name}, gait", by_gait)
        report(f"{days_name}, gait and height", chosen)


if __name__ == "__main__":
    typer.run(main)
