"""Render labelled clips of enrolled people, probes of them, and strangers."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from string import ascii_lowercase

import cv2
import numpy as np

from ..errors import GaitpipeError
from ..output.files import check_replaceable, remove_ours, write_bytes, write_text, writing
from ..stages.arrays import Gray
from .actors import Walker
from .camera import Camera
from .light import Lamp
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
_ABOUT = """\
# Synthetic walking clips

Nobody here is real. gaitpipe's simulator draws a jointed figure whose identity is its body and gait
parameters. Every clip has its own scenery and light, and the gait varies a little from walk to walk.
These clips show that the program runs; they say nothing about its accuracy on real people.

| Path | Holds |
|---|---|
| `people/NAME/` | Clips to enrol, walking to the right and to the left in turn |
| `probes/` | Other walks of those people, and of strangers who are not in `people/` |
| `truth.json` | The settings, and each clip's walker, gait period and cycle start times in seconds |
{masks}
They were made with:

    gaitpipe simulate --out DIR {options}
"""
_ABOUT_MASKS = "| `masks/` | Each clip's true masks, in a folder of the same path |\n"


@dataclass(frozen=True, kw_only=True)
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
            raise GaitpipeError("The width and height must be even, and from 64 to 4096, as in 320x240.")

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


@dataclass(frozen=True)
class _Part:
    """One walk by one person."""

    file: str
    name: str
    enrolled: bool
    identity: tuple[int, ...]
    take: tuple[int, ...]
    leftward: bool


def render(simulation: Simulation, out: Path) -> Iterator[Truth]:
    """Write each clip under `out` and yield its truth, then write the truth file and a README."""
    parts = list(_cast(simulation))
    for name in (TRUTH, README, *(part.file for part in parts)):
        check_replaceable(out / name)
    _remove_earlier_clips(out)
    truths = []
    for part in parts:
        truths.append(_film(part, simulation, out))
        yield truths[-1]
    record = {"settings": asdict(simulation), "clips": [asdict(truth) for truth in truths]}
    write_text(out / TRUTH, json.dumps(record, indent=1) + "\n")
    write_text(out / README, _about(simulation))


def _cast(simulation: Simulation) -> Iterator[_Part]:
    for enrolled, count in ((True, simulation.people), (False, simulation.strangers)):
        for index in range(count):
            name = f"{'walker' if enrolled else 'stranger'}-{_letters(index)}"
            identity = (simulation.seed, enrolled, index)
            for number in range(simulation.clips if enrolled else 0):
                file = f"people/{name}/{number + 1}.mp4"
                yield _Part(file, name, enrolled, identity, (1, number), number % 2 == 1)
            for number in range(simulation.probes):
                file = f"probes/{name}{f'-{number + 1}' if number else ''}.mp4"
                yield _Part(file, name, enrolled, identity, (2, number), (index + number) % 2 == 1)


def _film(part: _Part, simulation: Simulation, out: Path) -> Truth:
    lasting, today = np.random.default_rng(part.identity), np.random.default_rng(part.identity + part.take)
    person = Person.random(lasting).on_another_walk(today)
    outfit = Outfit.random(today if simulation.vary_clothes else lasting, bag_chance=0)
    if simulation.bags:
        outfit = _perhaps_with_bag(outfit, today)
    walker, camera = _stage(person, outfit, simulation, leftward=part.leftward, first_phase=today.random())
    scene = Scene(
        [walker],
        camera,
        lamps=[Lamp((today.uniform(-0.9, 0.9), today.uniform(-0.8, -0.3)), today.uniform(0.15, 0.35))],
        seed=int(today.integers(2**32)),
    )
    masks = _mask_folder(out, part.file) if simulation.masks else None
    with writing(out / part.file) as draft:
        write_video(_pictures(scene, simulation.fps, masks), draft, fps=simulation.fps, crf=_CRF)

    first, last = walker.phase(np.array([0, walker.end]))
    starts = (np.arange(np.ceil(first), last) - first) * person.period
    return Truth(
        part.file, part.name, part.enrolled, round(person.period, 4), starts.round(4).tolist(), outfit.bag
    )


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


def _perhaps_with_bag(outfit: Outfit, rng: np.random.Generator) -> Outfit:
    other = Outfit.random(rng, bag_chance=0.5)
    return replace(outfit, bag=other.bag, bag_size=other.bag_size, bag_side=other.bag_side)


def _pictures(scene: Scene, fps: float, masks: Path | None) -> Iterator[Gray]:
    for number, take in enumerate(scene.film(fps)):
        if masks:
            write_bytes(masks / f"{number:04d}.png", cv2.imencode(".png", take.masks[0])[1].tobytes())
        yield take.picture


def _remove_earlier_clips(out: Path) -> None:
    """Left among the new ones, they would be other people under the same names."""
    for name in (TRUTH, README):
        remove_ours(out, name)
    # By their names, since a run that was interrupted has left no list of them.
    for pattern in ("people/walker-*/[0-9]*.mp4", "probes/walker-*.mp4", "probes/stranger-*.mp4"):
        for video in list(out.glob(pattern)):
            remove_ours(video.parent, video.name)
    for masks in [*out.glob("masks/people/*/*/"), *out.glob("masks/probes/*/")]:
        remove_ours(masks, "*.png")


def _mask_folder(out: Path, file: str) -> Path:
    return out / "masks" / Path(file).with_suffix("")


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
    return _ABOUT.format(masks=_ABOUT_MASKS if simulation.masks else "", options=" ".join(options))
