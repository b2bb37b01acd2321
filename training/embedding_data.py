"""Synthetic walks to train the gait network on.

People share a site, each has two outfits, and their masks have faults.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gaitpipe.finetuning.example import Example
from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import fill
from gaitpipe.simulator.figure import POINTS_A_PIECE, Figure, Ring, hulls
from gaitpipe.simulator.skeleton import RIGHT, UP, Bone, ground, jointed, joints
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.gait.cycle import aligned, leg_signals
from gaitpipe.stages.gait.upright import maps_to_upright
from gaitpipe.stages.templates.embedding import PICTURE, cropped
from gaitpipe.stages.walk import Heading, Walk

from .people.loose import LooseThings
from .people.meshes import Mesh
from .people.oddities import random_oddity
from .people.population import Population, Someone
from .people.sites import Site, Viewpoint

PEOPLE = 12
"""At each site."""
KINDS = 2
"""The kinds of body. Even sites have the simulator's figures, and odd ones have meshes."""
WALKS = 4
"""For each person. The first two are in one outfit, and the last two in another."""
FRAMES = 11
"""Over one cycle, as at 10 frames a second. The second step's poses fall between the first's."""
BODY = 112
"""The height of a body on the canvas, in pixels."""
MARGIN = 4
CANVAS = (92, BODY + 2 * MARGIN)
"""The width and height of each mask, in pixels."""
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
"""What is kept of one person: their walks, and the traits that the encoder learns to guess."""


@dataclass(frozen=True)
class Filmed:
    walk: Walk
    outfit: Outfit
    conditions: dict[str, float]


def render_site(population: Population, seed: tuple[int, int]) -> Gray:
    """A `RECORD` for each person at a new site. `seed` is the run's seed and the site's index."""
    rng = np.random.default_rng(seed)
    site = Site.random(rng, walks=WALKS)
    records = np.zeros(PEOPLE, RECORD)
    _, site_index = seed
    has_meshes = site_index % KINDS == 1
    for record in records:
        someone = population.someone(rng, mesh=has_meshes, uniforms=site.uniforms)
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
    oddities = {}
    for camera in cameras:
        count = rng.binomial(2, odd_share / 2)
        oddities[camera] = [random_oddity(rng) for _ in range(count)]

    walks = []
    for record in records:
        for index, camera in enumerate(cameras):
            walk = Example(
                silhouettes=record["frames"][index],
                phase=record["phases"][index],
                period=record["periods"][index],
            )
            for oddity in oddities[camera]:
                walk = oddity(walk)
            walks.append(walk)
    return walks


def film(someone: Someone, site: Site, rng: Generator) -> list[Filmed]:
    """One walk past each of the site's viewpoints, two on each day."""
    return [
        _film(someone, index // 2, viewpoint, rng)
        for index, viewpoint in enumerate(site.viewpoints)
    ]


def _film(someone: Someone, day: int, viewpoint: Viewpoint, rng: Generator) -> Filmed:
    """One gait cycle, in that day's outfit."""
    pace_spread = 0.035 if rng.random() < 0.7 else 0.15
    pace = viewpoint.pace * np.exp(rng.normal(0, pace_spread))
    person, motion = someone.on_a_walk(rng, pace=pace, variation=rng.uniform(0.6, 1.5))
    outfit = _worn(rng, someone.outfits[day])
    mesh = someone.meshes[day] if someone.meshes else None
    phase = rng.random() + (np.arange(FRAMES) + rng.normal(0, 0.1, FRAMES)) / FRAMES
    axes = motion.burdened(outfit, rng).axes(phase)
    bones = jointed(mesh.joints if mesh else joints(person), axes)
    points, vertex_count = _body_points(person, outfit, mesh, bones, phase, rng)

    way = rng.choice((-1, 1))
    camera = replace(viewpoint.camera, roll=way * viewpoint.camera.roll)
    viewpoint = replace(viewpoint, camera=camera)
    facing = way * rng.normal(viewpoint.facing, 4)
    along = _places_along_the_path(viewpoint, rng)
    spots = np.outer(along, (np.cos(np.radians(facing)), -np.sin(np.radians(facing))))
    points, boxes = _framed(place(points * person.stature, spots, facing), viewpoint)
    masks = _masks(points, mesh, vertex_count)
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
    # The phase is aligned as the pipeline does it, and gets the errors of an estimate.
    signals = leg_signals(walk.silhouettes)
    phase = aligned(phase, along, signals, frontal=viewpoint.view == "frontal")
    walk.phase[:] = phase + rng.normal(0, 0.004) + rng.normal(0, 0.005, FRAMES)
    return Filmed(walk, outfit, _conditions(viewpoint, facing, outfit))


def _body_points(
    person: Person,
    outfit: Outfit,
    mesh: Mesh | None,
    bones: dict[str, Bone],
    phase: Floats,
    rng: Generator,
) -> tuple[Floats, int]:
    """The (FRAMES, points, 3) of a dressed body, and how many of them are the mesh's vertices.

    Those come first. The rest are the points of convex pieces.
    """
    vertices = mesh.vertices(bones) if mesh else np.zeros((FRAMES, 0, 3))
    rings: list[Ring]
    # Half of the figures' outfits have stiff coats and bags, and the rest have loose ones.
    if not mesh and outfit.folds % 2:
        rings = Figure(person, outfit).rings
    else:
        beneath = replace(outfit, hem=min(outfit.hem, 0), hood=0, bag=None)
        rings = [] if mesh else Figure(person, beneath).rings
        rings += LooseThings(person, outfit, bones, phase, rng).rings
    pieces = hulls(rings, bones).reshape(FRAMES, -1, 3)
    points = np.concatenate([vertices, pieces], axis=1, dtype=np.float32)
    # Toes bend where they meet the ground.
    points[..., UP] = np.maximum(points[..., UP] - ground(person, bones)[:, None], -0.008)
    # Walks are mirrored to head right, which swaps the sides of those who went left.
    points[..., RIGHT] *= rng.choice((-1, 1))
    return points, vertices.shape[1]


def _places_along_the_path(viewpoint: Viewpoint, rng: Generator) -> Floats:
    """Where the walker is in each frame, in metres from the middle of the path."""
    progress = np.arange(FRAMES) / FRAMES - rng.uniform(0.35, 0.65)
    along = progress * viewpoint.camera.distance * viewpoint.sweep
    # A real walk has several cycles, so a pose isn't tied to a place. Only a wide lens needs the
    # places in order.
    return along if viewpoint.fisheye else rng.permutation(along)


def _masks(points: Floats, mesh: Mesh | None, vertex_count: int) -> Gray:
    """Fill each frame's convex pieces and mesh, from the points on the canvas."""
    vertices, pieces = np.split(points, [vertex_count], axis=1)
    masks = np.stack([fill(frame.reshape(-1, POINTS_A_PIECE, 2), CANVAS) for frame in pieces])
    if mesh:
        from .people.triangles import fill_triangles  # only meshes need numba

        fill_triangles(masks, np.ascontiguousarray(vertices), mesh.faces)
    return masks


def _conditions(viewpoint: Viewpoint, facing: float, outfit: Outfit) -> dict[str, float]:
    camera = viewpoint.camera
    return {
        "obliquity": 1 - abs(abs(facing) - 90) / 90,
        "receding": np.sin(np.radians(facing)),
        "elevation": np.degrees(np.arctan2(camera.height - camera.aim, camera.distance)) / 30,
        "backpack": outfit.bag == "backpack",
        "carrying": outfit.bag in ("hand", "shoulder"),
        "coat": np.clip(outfit.hem / 0.3, 0, 1),
        "bulk": np.clip(outfit.top_slack / 0.03, 0, 1),
    }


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
        x = x * shrinking
        y = y * shrinking
    boxes = np.column_stack([x.min(axis=1), y.min(axis=1), np.ptp(x, axis=1), np.ptp(y, axis=1)])
    left, top, width, height = boxes.T[..., None]
    x = (x - left - width / 2) * (BODY / height * (1 + viewpoint.stretch)) + CANVAS[0] / 2
    y = (y - top) * (BODY / height) + MARGIN
    return np.stack([x, y], axis=-1, dtype=np.float32), boxes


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
