"""Render labelled clips of enrolled people, probes of them, and strangers."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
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
_TO_ENROL, _TO_PROBE = 1, 2
"""These go into a walk's seed, so that a probe never repeats an enrolled walk."""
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
    """What to render. A walker's clips stay the same when others are added."""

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
            value = getattr(self, name)
            if not least <= value <= most:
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
    shots = {shot.file: shot for shot in _shots(simulation)}
    for name in (TRUTH, README, *shots):
        check_replaceable(out / name)
    # Left among the new clips, earlier ones would be other people under the same names.
    # They go by their names, since a run that was interrupted has left no list of them.
    remove_ours(out, TRUTH, README, "masks/people/*/*/*.png", "masks/probes/*/*.png")
    remove_ours(out, "people/walker-*/[0-9]*.mp4", "probes/walker-*.mp4", "probes/stranger-*.mp4")
    truths = []
    for shot in shots.values():
        truth = _film(simulation, out, shot)
        truths.append(truth)
        yield truth
    record = {"settings": asdict(simulation), "clips": [asdict(truth) for truth in truths]}
    write_text(out / TRUTH, json.dumps(record, indent=1) + "\n")
    write_text(out / README, _about(simulation))


class _Shot(NamedTuple):
    """One walk by one person, and the file that it goes into."""

    file: str
    name: str
    enrolled: bool
    person_number: int
    walk_seed: tuple[int, int]
    leftward: bool


def _shots(simulation: Simulation) -> Iterator[_Shot]:
    for number in range(simulation.people):
        name = f"walker-{_letters(number)}"
        for clip in range(simulation.clips):
            file = f"people/{name}/{clip + 1}.mp4"
            yield _Shot(file, name, True, number, (_TO_ENROL, clip), leftward=clip % 2 == 1)
        yield from _probes(simulation, name, number, enrolled=True)
    for number in range(simulation.strangers):
        yield from _probes(simulation, f"stranger-{_letters(number)}", number, enrolled=False)


def _probes(simulation: Simulation, name: str, number: int, *, enrolled: bool) -> Iterator[_Shot]:
    for probe in range(simulation.probes):
        suffix = f"-{probe + 1}" if probe else ""
        leftward = (number + probe) % 2 == 1
        file = f"probes/{name}{suffix}.mp4"
        yield _Shot(file, name, enrolled, number, (_TO_PROBE, probe), leftward)


def _film(simulation: Simulation, out: Path, shot: _Shot) -> Truth:
    person_seed = (simulation.seed, shot.enrolled, shot.person_number)
    lasting = np.random.default_rng(person_seed)
    today = np.random.default_rng(person_seed + shot.walk_seed)
    person = Person.random(lasting).on_another_walk(today)
    outfit = Outfit.random(today if simulation.vary_clothes else lasting, bag_chance=0)
    if simulation.bags:
        other = Outfit.random(today, bag_chance=0.5)
        outfit = replace(outfit, bag=other.bag, bag_size=other.bag_size, bag_side=other.bag_side)
    walker, camera = _lay_out(
        person, outfit, simulation, leftward=shot.leftward, first_phase=today.random()
    )
    slant = (today.uniform(-0.9, 0.9), today.uniform(-0.8, -0.3))
    lamp = Lamp(slant, strength=today.uniform(0.15, 0.35))
    scene = Scene([walker], camera, [lamp], seed=int(today.integers(2**32)))

    def pictures() -> Iterator[Gray]:
        for number, take in enumerate(scene.film(simulation.fps)):
            if simulation.masks:
                mask = out / "masks" / shot.file.removesuffix(".mp4") / f"{number:04d}.png"
                _, png = cv2.imencode(".png", take.masks[0])
                write_bytes(mask, png.tobytes())
            yield take.picture

    with writing(out / shot.file) as draft:
        write_video(pictures(), draft, fps=simulation.fps, crf=_CRF)
    first_phase, last_phase = walker.phase(np.array([0, walker.end]))
    whole_phases = np.arange(np.ceil(first_phase), last_phase)
    cycle_starts = (whole_phases - first_phase) * person.period
    return Truth(
        file=shot.file,
        name=shot.name,
        enrolled=shot.enrolled,
        period=round(person.period, 4),
        cycle_starts=cycle_starts.round(4).tolist(),
        bag=outfit.bag,
    )


def _lay_out(
    person: Person, outfit: Outfit, simulation: Simulation, *, leftward: bool, first_phase: float
) -> tuple[Walker, Camera]:
    """Lay out a straight path that a sideways walker enters and leaves, and frame it."""
    in_view = _CYCLES_IN_VIEW * Footing.of(person).stride * person.stature + _BODY_LENGTH
    facing = np.radians(simulation.angle + (180 if leftward else 0))
    half_path = (in_view + _BODY_LENGTH) / 2
    x = float(half_path * np.cos(facing))
    z = float(half_path * -np.sin(facing))
    width, height = simulation.size
    # A walker who comes toward the camera grows, and needs more room above and below.
    coverage = max(in_view * height / width, 2.5 + abs(z) / 3)
    walker = Walker(person, [(-x, -z), (x, z)], outfit=outfit, first_phase=first_phase)
    return walker, Camera(simulation.size, distance=9, coverage=coverage)


def _letters(index: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, last = divmod(index, len(ascii_lowercase))
    prefix = _letters(rounds - 1) if rounds else ""
    return prefix + ascii_lowercase[last]


def _about(simulation: Simulation) -> str:
    settings = asdict(simulation) | {"size": "x".join(map(str, simulation.size))}
    options = []
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            options.append(flag)
        elif value is not False:
            options.append(f"{flag} {value}")
    masks = ""
    if simulation.masks:
        masks = "| `masks/` | Each clip's true masks, in a folder of the same path |\n"
    about = Path(__file__).with_name("about.md").read_text("utf-8")
    return about.format(masks=masks, options=" ".join(options))
