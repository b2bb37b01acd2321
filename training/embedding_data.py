"""Synthetic walks for the embedding: one person in two outfits, from any angle, with faulty masks."""

import pickle
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Camera, Outfit, Person
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import fill
from gaitpipe.simulator.figure import POINTS_A_PIECE, Figure
from gaitpipe.simulator.skeleton import ANKLE_HEIGHT, RIGHT, UP, Bone, jointed
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.gait.cycle import aligned, leg_signals
from gaitpipe.stages.templates.embedding import HARMONIC_PLANES, PICTURE, cropped, harmonics
from gaitpipe.stages.walk import Walk

from .people.faults import spoilt
from .people.loose import loose_pieces
from .people.population import Population, Someone

WALKS = 4
"""The first two are in one outfit, and the last two in another."""
FRAMES = 11
"""Over one cycle. With an odd count, the second step's poses fall between the first's."""
BODY, MARGIN = 112, 4
CANVAS = (92, BODY + 2 * MARGIN)
"""Pixels."""
CONDITIONS = ("obliquity", "receding", "elevation", "backpack", "carrying", "coat", "bulk")
"""What a walk was filmed under, each on a scale of about 1."""
LEVELS = 100
"""Stored integers to one unit of a plane."""
TRAITS = 160
"""Room for a person's traits, of which each kind of body uses some."""

RECORD = np.dtype(
    [
        ("planes", np.int8, (WALKS, HARMONIC_PLANES, *PICTURE)),
        ("frames", np.int8, (WALKS, FRAMES, *PICTURE)),
        ("periods", np.float32, WALKS),
        ("conditions", np.float32, (WALKS, len(CONDITIONS))),
        ("traits", np.float32, TRAITS),
    ]
)


@dataclass(frozen=True)
class Filmed:
    walk: Walk
    outfit: Outfit
    conditions: dict[str, float]


def render_person(population: Path, seed: tuple[int, int]) -> Gray:
    """A `RECORD`, from a pickled `Population`. People with an even index are figures, and the rest meshes."""
    rng = np.random.default_rng(seed)
    someone = _unpickled(population).someone(rng, mesh=seed[1] % 2 == 1, overcoat=seed[1] % 3 == 2)
    return record_of(someone, film(someone, rng))


def record_of(someone: Someone, filmed: list[Filmed]) -> Gray:
    record, traits, walks = np.zeros((), RECORD), someone.traits(), [take.walk for take in filmed]
    record["traits"][: len(traits)] = traits
    record["periods"] = [walk.period for walk in walks]
    record["conditions"] = [[take.conditions[name] for name in CONDITIONS] for take in filmed]
    planes = np.stack([harmonics(walk.silhouettes, walk.phase) for walk in walks])
    record["planes"] = np.clip(planes * LEVELS, -127, 127).round()
    in_step_order = np.stack([cropped(walk.silhouettes[np.argsort(walk.phase % 0.5)]) for walk in walks])
    record["frames"] = (in_step_order * np.float32(LEVELS / 255)).round()
    return record


def film(someone: Someone, rng: Generator) -> list[Filmed]:
    stretch = rng.normal(0.02, 0.04)  # pixels are not always square
    return [_film(someone, index // 2, rng, stretch + rng.normal(0, 0.018)) for index in range(WALKS)]


@cache
def _unpickled(path: Path) -> Population:
    population: Population = pickle.loads(path.read_bytes())
    return population


def _film(someone: Someone, day: int, rng: Generator, stretch: float) -> Filmed:
    pace = np.exp(rng.normal(0, 0.045 if rng.random() < 0.65 else 0.16))
    person, motion = someone.on_a_walk(rng, pace=pace, variation=rng.uniform(0.6, 1.5))
    outfit, mesh = _worn(rng, someone.outfits[day]), someone.meshes[day] if someone.meshes else None
    phase = rng.random() + (np.arange(FRAMES) + rng.normal(0, 0.1, FRAMES)) / FRAMES
    axes = motion.burdened(outfit, rng).axes(phase)
    bones = mesh.jointed(axes) if mesh else jointed(person, axes)

    if mesh:
        vertices, pieces = mesh.vertices(bones), loose_pieces(person, outfit, bones, phase, rng)
    else:
        vertices, pieces = np.zeros((FRAMES, 0, 3)), _figure(person, outfit, bones, phase, rng)
    points = np.concatenate([vertices, pieces.reshape(FRAMES, -1, 3)], axis=1, dtype=np.float32)
    # Toes bend where they meet the ground.
    points[..., UP] = np.maximum(points[..., UP] - _ground(person, bones)[:, None], -0.008)
    # Walks are mirrored to head right, which swaps the sides of those who went left.
    points[..., RIGHT] *= rng.choice((-1, 1))

    view = rng.choice(["side", "oblique", "frontal"], p=(0.48, 0.43, 0.09))
    facings = {"side": rng.normal(0, 6), "oblique": rng.uniform(20, 70), "frontal": rng.normal(90, 5)}
    facing = facings[view] * rng.choice((-1, 1))
    distance = np.exp(rng.uniform(np.log(3.5), np.log(16)))
    height = rng.uniform(0.8, 2.0) + distance * rng.uniform(0, 0.45) * (rng.random() < 0.3)
    camera = Camera(distance=distance, height=height, roll=rng.normal(0, 1.3))
    along = (rng.permutation(FRAMES) / FRAMES - rng.uniform(0.3, 0.7)) * distance * rng.uniform(0.2, 0.6)
    spots = np.outer(along, (np.cos(np.radians(facing)), -np.sin(np.radians(facing))))
    x, y, _ = np.moveaxis(camera.project(place(points * person.stature, spots, facing)), -1, 0).copy()

    top, scale = y.min(axis=1, keepdims=True), BODY / np.ptp(y, axis=1, keepdims=True)
    x = (x - (x.min(axis=1, keepdims=True) + x.max(axis=1, keepdims=True)) / 2) * scale * (1 + stretch)
    points = np.stack([x + CANVAS[0] / 2, (y - top) * scale + MARGIN], axis=-1, dtype=np.float32)
    corners, hulls = np.split(points, [vertices.shape[1]], axis=1)
    masks = np.stack([fill(frame.reshape(-1, POINTS_A_PIECE, 2), CANVAS) for frame in hulls])
    if mesh:
        from .people.triangles import fill_triangles  # only meshes need numba

        fill_triangles(masks, np.ascontiguousarray(corners), mesh.faces)

    walk = Walk(
        times=phase * person.period * rng.normal(1, 0.012),
        boxes=np.tile((0, 0, *CANVAS), (FRAMES, 1)),
        masks=tuple(spoilt(masks, rng, margin=MARGIN)),
        phase=phase,
        heading="sideways" if view == "side" else "away" if facing > 0 else "toward",
        mirrored=False,
        quality=1,
    )
    phase = aligned(phase, along, leg_signals(walk.silhouettes), frontal=view == "frontal")
    walk.phase[:] = phase + rng.normal(0, 0.004) + rng.normal(0, 0.005, FRAMES)
    conditions = {
        "obliquity": 1 - abs(abs(facing) - 90) / 90,
        "receding": np.sin(np.radians(facing)),
        "elevation": np.degrees(np.arctan2(height - camera.aim, distance)) / 30,
        "backpack": outfit.bag == "backpack",
        "carrying": outfit.bag in ("hand", "shoulder"),
        "coat": np.clip(outfit.hem / 0.3, 0, 1),
        "bulk": np.clip(outfit.top_slack / 0.03, 0, 1),
    }
    return Filmed(walk, outfit, conditions)


def _worn(rng: Generator, outfit: Outfit) -> Outfit:
    """The same clothes hang a little differently each time, and bags come and go."""
    other = Outfit.random(rng)
    return replace(
        outfit,
        top_slack=outfit.top_slack + rng.normal(0, 0.001),
        hem=outfit.hem + rng.normal(0, 0.006),
        bag=other.bag,
        bag_size=other.bag_size,
        bag_side=other.bag_side,
        bag_shift=other.bag_shift,
        hands_in_pockets=outfit.hands_in_pockets if rng.random() < 0.7 else other.hands_in_pockets,
    )


def _figure(person: Person, outfit: Outfit, bones: dict[str, Bone], phase: Floats, rng: Generator) -> Floats:
    """Half of the outfits have the figure's own stiff coats and bags, and the rest have loose ones."""
    if outfit.folds % 2:
        return Figure(person, outfit).pieces(bones)
    beneath = replace(outfit, hem=min(outfit.hem, 0), hood=0, bag=None)
    layers = Figure(person, beneath).pieces(bones), loose_pieces(person, outfit, bones, phase, rng)
    return np.concatenate(layers, axis=1)


def _ground(person: Person, bones: dict[str, Bone]) -> Floats:
    """(n,) the height of the lowest heel or ball of a foot."""
    feet = bones["foot+1"], bones["foot-1"]
    soles = [foot.at(end * person.foot_length, -ANKLE_HEIGHT) for foot in feet for end in (-0.2, 0.6)]
    heights: Floats = np.min(soles, axis=0)[:, UP]
    return heights
