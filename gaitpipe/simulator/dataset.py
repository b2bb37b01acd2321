"""Render labelled clips of enrolled people, probes of them, and strangers."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import GaitpipeError
from ..output.destinations import check_output_folder
from ..output.files import check_replaceable, remove_ours, write_bytes, write_text, writing
from ..stages.arrays import Gray
from .actors import Walker
from .camera import Camera
from .drawing import Lamp
from .outfit import Outfit
from .person import Person
from .scene import Scene, write_video
from .skeleton import Footing

TRUTH = "truth.json"
README = "README.md"

_CYCLES_IN_VIEW = 3
_BODY_LENGTH = 1.0
"""Metres from heel to toe in mid-stride."""
_CRF = 21
_LIMITS = {
    "people": (1, 100_000),
    "clips": (1, 1000),
    "probes": (0, 1000),
    "strangers": (0, 100_000),
    "angle": (-360, 360),
    "fps": (1, 240),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class Simulation:
    """What to render. A walker's clips don't change when more people, clips or strangers are added."""

    people: int = 5
    clips: int = 2
    """To enrol, for each person."""
    probes: int = 1
    """For each person and each stranger."""
    strangers: int = 1
    angle: float = 0
    """Of the path, in degrees: 0 is sideways, 90 is away from and toward the camera."""
    size: tuple[int, int] = (320, 240)
    fps: float = 25
    vary_clothes: bool = False
    bags: bool = False
    """Whether about half of the walks are with a bag."""
    masks: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise GaitpipeError(f"--{name} must be from {least} to {most:,}, not {value}.")
        if not all(64 <= side <= 4096 and side % 2 == 0 for side in self.size):
            raise GaitpipeError(
                "The width and height must be even, and from 64 to 4096, as in 320x240."
            )

    @property
    def clip_count(self) -> int:
        return self.people * (self.clips + self.probes) + self.strangers * self.probes


@dataclass(frozen=True)
class Truth:
    file: str
    """Under the output folder."""
    name: str
    enrolled: bool
    period: float
    cycle_starts: list[float]
    """When one heel strikes the ground, in view or not."""
    bag: str | None


def render(simulation: Simulation, out: Path) -> Iterator[Truth]:
    """Write each clip under `out` and yield its truth, then write the truth file and a README."""
    check_output_folder(out)
    cast = dict(_cast(simulation))
    for name in (TRUTH, README, *cast):
        check_replaceable(out / name)
    # Left among the new clips, earlier ones would be other people under the same names.
    # They go by their names, since a run that was interrupted has left no list of them.
    remove_ours(out, TRUTH, README, "masks/people/*/*/*.png", "masks/probes/*/*.png")
    remove_ours(out, "people/walker-*/[0-9]*.mp4", "probes/walker-*.mp4", "probes/stranger-*.mp4")
    truths = []
    for file, part in cast.items():
        truths.append(_film(simulation, out, file, part))
        yield truths[-1]
    record = {"settings": asdict(simulation), "clips": [asdict(truth) for truth in truths]}
    write_text(out / TRUTH, json.dumps(record, indent=1) + "\n")
    write_text(out / README, _about(simulation))


class _Part(NamedTuple):
    """One walk by one person."""

    name: str
    enrolled: bool
    number: int
    take: tuple[int, int]
    leftward: bool


def _cast(simulation: Simulation) -> Iterator[tuple[str, _Part]]:
    """Each clip's file, and what it shows."""
    for enrolled, count in ((True, simulation.people), (False, simulation.strangers)):
        for index in range(count):
            name = f"{'walker' if enrolled else 'stranger'}-{_letters(index)}"
            part = partial(_Part, name, enrolled, index)
            for n in range(simulation.clips if enrolled else 0):
                yield f"people/{name}/{n + 1}.mp4", part((1, n), n % 2 == 1)
            for n in range(simulation.probes):
                yield (
                    f"probes/{name}{f'-{n + 1}' if n else ''}.mp4",
                    part((2, n), (index + n) % 2 == 1),
                )


def _film(simulation: Simulation, out: Path, file: str, part: _Part) -> Truth:
    identity = simulation.seed, part.enrolled, part.number
    lasting, today = np.random.default_rng(identity), np.random.default_rng(identity + part.take)
    person = Person.random(lasting).on_another_walk(today)
    outfit = Outfit.random(today if simulation.vary_clothes else lasting, bag_chance=0)
    if simulation.bags:
        other = Outfit.random(today, bag_chance=0.5)
        outfit = replace(outfit, bag=other.bag, bag_size=other.bag_size, bag_side=other.bag_side)
    walker, camera = _stage(
        person, outfit, simulation, leftward=part.leftward, first_phase=today.random()
    )
    lamp = Lamp((today.uniform(-0.9, 0.9), today.uniform(-0.8, -0.3)), today.uniform(0.15, 0.35))
    scene = Scene([walker], camera, [lamp], seed=int(today.integers(2**32)))

    def pictures() -> Iterator[Gray]:
        for number, take in enumerate(scene.film(simulation.fps)):
            if simulation.masks:
                mask = out / "masks" / file.removesuffix(".mp4") / f"{number:04d}.png"
                write_bytes(mask, cv2.imencode(".png", take.masks[0])[1].tobytes())
            yield take.picture

    with writing(out / file) as draft:
        write_video(pictures(), draft, fps=simulation.fps, crf=_CRF)
    first, last = walker.phase(np.array([0, walker.end]))
    starts = ((np.arange(np.ceil(first), last) - first) * person.period).round(4).tolist()
    return Truth(file, part.name, part.enrolled, round(person.period, 4), starts, outfit.bag)


def _stage(
    person: Person, outfit: Outfit, simulation: Simulation, *, leftward: bool, first_phase: float
) -> tuple[Walker, Camera]:
    """Lay out a straight path that a sideways walker enters and leaves, and frame it."""
    in_view = _CYCLES_IN_VIEW * Footing.of(person).stride * person.stature + _BODY_LENGTH
    facing = np.radians(simulation.angle + 180 * leftward)
    x, z = ((in_view + _BODY_LENGTH) / 2 * np.array([np.cos(facing), -np.sin(facing)])).tolist()
    width, height = simulation.size
    # A walker who comes toward the camera grows, and needs more room above and below.
    coverage = max(in_view * height / width, 2.5 + abs(z) / 3)
    walker = Walker(person, [(-x, -z), (x, z)], outfit=outfit, first_phase=first_phase)
    return walker, Camera(simulation.size, distance=9, coverage=coverage)


def _letters(index: int) -> str:
    """a to z, then aa, ab and so on."""
    return (_letters(index // 26 - 1) if index >= 26 else "") + ascii_lowercase[index % 26]


def _about(simulation: Simulation) -> str:
    settings = asdict(simulation) | {"size": "x".join(map(str, simulation.size))}
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f" {value}")
        for name, value in settings.items()
        if value is not False
    ]
    masks = (
        "| `masks/` | Each clip's true masks, in a folder of the same path |\n" * simulation.masks
    )
    about = Path(__file__).with_name("about.md").read_text("utf-8")
    return about.format(masks=masks, options=" ".join(options))
