"""Synthetic walks for the embedding: one person in two outfits, from any angle, with faulty masks."""

from dataclasses import astuple, replace
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Camera, Outfit, Person
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import fill
from gaitpipe.simulator.figure import Figure
from gaitpipe.simulator.pose import walking
from gaitpipe.simulator.skeleton import Footing, pelvis_path, skeleton
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.gait.cycle import aligned, leg_signals
from gaitpipe.stages.gait.normalise import normalise
from gaitpipe.stages.templates.embedding import PLANES, harmonics
from gaitpipe.stages.walk import Walk

View = Literal["side", "oblique", "frontal"]

WALKS = 4
"""The first two are in one outfit, and the last two in another."""
FRAMES = 11
CANVAS = (84, 104)
BODY = 94
"""Pixels on the canvas."""
LEVELS = 100
"""Stored integers to one unit of a plane."""

RECORD = np.dtype(
    [
        ("planes", np.int8, (WALKS, PLANES[0] - 1, *PLANES[1:])),
        ("periods", np.float32, WALKS),
        ("traits", np.float32, len(astuple(Person()))),
    ]
)


def render_person(seed: tuple[int, int]) -> Gray:
    person, walks = walks_of_someone(np.random.default_rng(seed))
    record = np.zeros((), RECORD)
    record["traits"] = astuple(person)
    record["periods"] = [walk.period for walk in walks]
    planes = np.stack([harmonics(walk.silhouettes, walk.phase) for walk in walks])
    record["planes"] = np.clip(planes * LEVELS, -127, 127).round()
    return record


def walks_of_someone(rng: Generator, *, view: View | None = None) -> tuple[Person, list[Walk]]:
    """A new person's walks, each from `view` or else from anywhere."""
    person, outfits = Person.random(rng), _two_outfits(rng)
    stretch = rng.normal(0.02, 0.04)  # pixels are not always square
    walks = []
    for index in range(WALKS):
        pace = np.exp(rng.normal(0, 0.04 if rng.random() < 0.6 else 0.17))
        walker = person.on_another_walk(rng, variation=rng.uniform(0.7, 1.6)).at_pace(pace)
        walks.append(
            _walk(rng, walker, _worn(rng, outfits[index // 2]), stretch + rng.normal(0, 0.015), view)
        )
    return person, walks


def _two_outfits(rng: Generator) -> tuple[Outfit, Outfit]:
    """Half the time, only the top or coat changes."""
    first, second = Outfit.random(rng), Outfit.random(rng)
    kept = ("trouser_slack", "trouser_cuff", "shoe_bulk", "hat") if rng.random() < 0.5 else ()
    return first, replace(second, **{name: getattr(first, name) for name in kept})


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


def _walk(rng: Generator, person: Person, outfit: Outfit, stretch: float, view: View | None) -> Walk:
    phase = rng.random() + (np.arange(FRAMES) + rng.normal(0, 0.1, FRAMES)) / FRAMES
    pieces = Figure(person, outfit).pieces(skeleton(person, walking(person, outfit, phase)))
    pieces += pelvis_path(person, Footing.of(person), phase)[:, None, None]

    # Walks are mirrored to head right, so these are all the directions that there are.
    view = view or rng.choice(["side", "oblique", "frontal"], p=(0.45, 0.44, 0.11))
    facings = {"side": rng.normal(0, 6), "oblique": rng.uniform(20, 72), "frontal": rng.normal(90, 5)}
    facing = facings[view] * rng.choice((-1, 1))
    distance = np.exp(rng.uniform(np.log(3.5), np.log(16)))
    height = rng.uniform(0.8, 2.0) + distance * rng.uniform(0, 0.35) * (rng.random() < 0.35)
    camera = Camera(distance=distance, height=height, roll=rng.normal(0, 1.5))
    along = (rng.permutation(FRAMES) / FRAMES - rng.uniform(0.3, 0.7)) * distance * rng.uniform(0.2, 0.6)
    spots = np.outer(along, (np.cos(np.radians(facing)), -np.sin(np.radians(facing))))
    points = camera.project(place(pieces * person.stature, spots, facing))[..., :2]

    low, high = points.min(axis=(1, 2), keepdims=True), points.max(axis=(1, 2), keepdims=True)
    points = (points - (low + high) / 2) * BODY / (high - low)[..., 1:] + np.divide(CANVAS, 2)
    points[..., 0] += (points[..., 0] - CANVAS[0] / 2) * stretch
    masks = _spoiled(rng, np.stack([fill(frame, CANVAS) for frame in points]))
    silhouettes = np.stack([normalise(mask) for mask in masks])
    phase = aligned(phase, along, leg_signals(silhouettes), frontal=view == "frontal")
    phase += rng.normal(0, 0.004) + rng.normal(0, 0.006, FRAMES)
    return Walk(
        times=phase * person.period * rng.normal(1, 0.012),
        boxes=np.tile((0, 0, *CANVAS), (FRAMES, 1)),
        masks=tuple(masks),
        phase=phase,
        heading="sideways" if view == "side" else "away" if facing > 0 else "toward",
        mirrored=False,
        quality=1,
    )


def _spoiled(rng: Generator, masks: Gray) -> Gray:
    """Real masks are too fat or too thin, rounded, ragged, holed, and joined to the ground by shadow."""
    count, height, width = masks.shape

    def noise(cell: float, frames: int) -> Floats:
        coarse = rng.standard_normal((frames * round(height / cell), round(width / cell)), np.float32)
        return cv2.resize(coarse, (width, frames * height)).reshape(frames, height, width)

    if rng.random() < 0.2:
        for mask in masks:
            feet = np.flatnonzero(mask[-10])
            for x in rng.choice(feet, 2) if feet.size else ():
                cv2.ellipse(
                    mask, ((float(x), height - 7), (rng.uniform(5, 20), rng.uniform(1.5, 4)), 0), 255, -1
                )

    if rng.random() < 0.3:  # the crown or the soles are lost
        margin = (height - BODY) // 2
        masks[:, : margin + rng.integers(3)] = masks[:, -margin - rng.integers(4) :] = 0

    blur = rng.uniform(0.6, 1.8)
    soft = cv2.GaussianBlur(masks.reshape(-1, width), (0, 0), blur).reshape(masks.shape) / np.float32(255)
    level = rng.normal(0.54, 0.3 / (1 + blur)) + rng.uniform(0, 0.06) * noise(24, 1)
    level = np.clip(level + rng.uniform(0, 0.14) * noise(6, count), 0.12, 0.92)
    if rng.random() < 0.4:  # where clothes, hair or shoes match the background
        rows = (np.arange(height, dtype=np.float32)[:, None] - rng.uniform(0, height)) / rng.uniform(3, 18)
        weakness = rng.uniform(0.6, 2.2) * np.exp(-(rows**2)) + 0.4 * noise(12, 1) + 0.6 * noise(8, count)
        level += 2 * np.maximum(weakness - 1.3, 0)
    sharpness = np.float32(rng.uniform(1.5, 6) * blur)
    return (np.clip((soft - level) * sharpness + 0.5, 0, 1) * (soft > 0.02) * 255).astype(np.uint8)
