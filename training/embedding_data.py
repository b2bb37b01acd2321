"""Synthetic walks to train the gait network on.

People share a site, each has two outfits, and their masks have faults.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.random import Generator

from gaitpipe.finetuning.example import Example
from gaitpipe.simulator import Outfit
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import fill
from gaitpipe.simulator.figure import POINTS_A_PIECE, Figure, hulls
from gaitpipe.simulator.skeleton import RIGHT, UP, ground, jointed, joints
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.gait.cycle import aligned, leg_signals
from gaitpipe.stages.gait.upright import maps_to_upright
from gaitpipe.stages.templates.embedding import PICTURE, cropped
from gaitpipe.stages.walk import Heading, Walk

from .people.loose import LooseThings
from .people.oddities import random_oddity
from .people.population import Population, Someone
from .people.sites import Site, Viewpoint

PEOPLE = 12
"""At each site."""
KINDS = 2
"""Of body. Sites take turns: figures, then meshes."""
WALKS = 4
"""The first two are in one outfit, and the last two in another."""
FRAMES = 11
"""Over one cycle, as at 10 frames a second. The second step's poses fall between the first's."""
BODY = 112
MARGIN = 4
CANVAS = (92, BODY + 2 * MARGIN)
"""Pixels."""
CONDITIONS = ("obliquity", "receding", "elevation", "backpack", "carrying", "coat", "bulk")
"""What a walk was filmed under, each on a scale of about 1."""
TRAITS = 160
"""Room for a person's traits, of which each kind of body uses some."""

RECORD = np.dtype(
    [
        ("frames", np.uint8, (WALKS, FRAMES, *PICTURE)),
        ("phases", np.float32, (WALKS, FRAMES)),
        ("periods", np.float32, WALKS),
        ("conditions", np.float32, (WALKS, len(CONDITIONS))),
        ("cameras", np.uint8, WALKS),
        ("traits", np.float32, TRAITS),
    ]
)
"""Of one person."""


@dataclass(frozen=True)
class Filmed:
    walk: Walk
    outfit: Outfit
    conditions: dict[str, float]


def render_site(population: Population, seed: tuple[int, int]) -> Gray:
    """(PEOPLE,) of `RECORD`."""
    rng = np.random.default_rng(seed)
    site = Site.random(rng, walks=WALKS)
    records = np.zeros(PEOPLE, RECORD)
    for record in records:
        someone = population.someone(rng, mesh=seed[1] % KINDS == 1, uniforms=site.uniforms)
        filmed = film(someone, site, rng)
        traits = someone.traits()
        record["traits"][: len(traits)] = traits
        record["frames"] = [cropped(take.walk.silhouettes) for take in filmed]
        record["cameras"] = [site.viewpoints.index(each) for each in site.viewpoints]
        record["phases"] = [take.walk.phase for take in filmed]
        record["periods"] = [take.walk.period for take in filmed]
        record["conditions"] = [[take.conditions[name] for name in CONDITIONS] for take in filmed]
    return records


def examples(records: Gray, rng: Generator, *, odd_share: float) -> list[Example]:
    """The walks of some people of one site, person by person. Some cameras are made odd for all."""
    cameras = records["cameras"][0]
    oddities = {
        each: [random_oddity(rng) for _ in range(rng.binomial(2, odd_share / 2))]
        for each in cameras
    }
    return [
        reduce(lambda example, oddity: oddity(example), oddities[camera], Example(*walk))
        for record in records
        for camera, *walk in zip(
            cameras, record["frames"], record["phases"], record["periods"], strict=True
        )
    ]


def film(someone: Someone, site: Site, rng: Generator) -> list[Filmed]:
    return [
        _film(someone, index // 2, viewpoint, rng)
        for index, viewpoint in enumerate(site.viewpoints)
    ]


def _film(someone: Someone, day: int, viewpoint: Viewpoint, rng: Generator) -> Filmed:
    pace = viewpoint.pace * np.exp(rng.normal(0, 0.035 if rng.random() < 0.7 else 0.15))
    person, motion = someone.on_a_walk(rng, pace=pace, variation=rng.uniform(0.6, 1.5))
    outfit = _worn(rng, someone.outfits[day])
    mesh = someone.meshes[day] if someone.meshes else None
    phase = rng.random() + (np.arange(FRAMES) + rng.normal(0, 0.1, FRAMES)) / FRAMES
    axes = motion.burdened(outfit, rng).axes(phase)
    bones = jointed(mesh.joints if mesh else joints(person), axes)
    vertices = mesh.vertices(bones) if mesh else np.zeros((FRAMES, 0, 3))
    if not mesh and outfit.folds % 2:
        # Half of the figures' outfits have stiff coats and bags, and the rest have loose ones.
        rings = Figure(person, outfit).rings
    else:
        beneath = replace(outfit, hem=min(outfit.hem, 0), hood=0, bag=None)
        rings = [] if mesh else Figure(person, beneath).rings
        rings += LooseThings(person, outfit, bones, phase, rng).rings
    points = np.concatenate(
        [vertices, hulls(rings, bones).reshape(FRAMES, -1, 3)], axis=1, dtype=np.float32
    )
    # Toes bend where they meet the ground.
    points[..., UP] = np.maximum(points[..., UP] - ground(person, bones)[:, None], -0.008)
    # Walks are mirrored to head right, which swaps the sides of those who went left.
    points[..., RIGHT] *= rng.choice((-1, 1))

    way = rng.choice((-1, 1))
    viewpoint = replace(
        viewpoint, camera=replace(viewpoint.camera, roll=way * viewpoint.camera.roll)
    )
    camera = viewpoint.camera
    facing = way * rng.normal(viewpoint.facing, 4)
    progress = np.arange(FRAMES) / FRAMES - rng.uniform(0.35, 0.65)
    along = progress * camera.distance * viewpoint.sweep
    # A real walk has several cycles, so a pose isn't tied to a place.
    # Only a wide lens needs them in order.
    along = along if viewpoint.fisheye else rng.permutation(along)
    spots = np.outer(along, (np.cos(np.radians(facing)), -np.sin(np.radians(facing))))
    points, boxes = _framed(place(points * person.stature, spots, facing), viewpoint)
    corners, pieces = np.split(points, [vertices.shape[1]], axis=1)
    masks = np.stack([fill(frame.reshape(-1, POINTS_A_PIECE, 2), CANVAS) for frame in pieces])
    if mesh:
        from .people.triangles import fill_triangles  # only meshes need numba

        fill_triangles(masks, np.ascontiguousarray(corners), mesh.faces)
    masks = viewpoint.faults.spoil(masks, rng, margin=MARGIN)

    walk = Walk(
        times=phase * person.period * rng.normal(1, 0.012),
        boxes=boxes,
        masks=tuple(masks),
        phase=phase,
        heading=_heading(viewpoint.view, facing),
        mirrored=False,
        quality=1,
    )
    if viewpoint.fisheye:
        walk = replace(walk, to_upright=maps_to_upright(walk.silhouettes, phase, boxes, middle=0))
    phase = aligned(
        phase, along, leg_signals(walk.silhouettes), frontal=viewpoint.view == "frontal"
    )
    walk.phase[:] = phase + rng.normal(0, 0.004) + rng.normal(0, 0.005, FRAMES)
    conditions = {
        "obliquity": 1 - abs(abs(facing) - 90) / 90,
        "receding": np.sin(np.radians(facing)),
        "elevation": np.degrees(np.arctan2(camera.height - camera.aim, camera.distance)) / 30,
        "backpack": outfit.bag == "backpack",
        "carrying": outfit.bag in ("hand", "shoulder"),
        "coat": np.clip(outfit.hem / 0.3, 0, 1),
        "bulk": np.clip(outfit.top_slack / 0.03, 0, 1),
    }
    return Filmed(walk, outfit, conditions)


def _heading(view: str, facing: float) -> Heading:
    if view == "side":
        return "sideways"
    return "away" if facing > 0 else "toward"


def _framed(world: Floats, viewpoint: Viewpoint) -> tuple[Floats, Floats]:
    """Each frame's (points, 2) on the canvas, and its box about the middle of the picture."""
    camera = viewpoint.camera
    x, y, _ = np.moveaxis(camera.project(world), -1, 0).astype(np.float32, order="C")
    x = x - camera.size[0] / 2
    y = y - camera.size[1] / 2
    if viewpoint.fisheye:
        tangent = np.hypot(x, y) * camera.coverage / camera.size[1] / camera.distance + 1e-6
        shrinking = 1 + viewpoint.fisheye * (np.arctan(tangent) / tangent - 1)
        x, y = x * shrinking, y * shrinking
    boxes = np.column_stack([x.min(axis=1), y.min(axis=1), np.ptp(x, axis=1), np.ptp(y, axis=1)])
    left, top, width, height = boxes.T[..., None]
    x = (x - left - width / 2) * (BODY / height * (1 + viewpoint.stretch)) + CANVAS[0] / 2
    return np.stack([x, (y - top) * (BODY / height) + MARGIN], axis=-1, dtype=np.float32), boxes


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
