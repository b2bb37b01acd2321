"""Synthetic crops for the mask refiner, with everything that makes real footage hard."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import (
    Camera,
    Cyclist,
    Dog,
    Lamp,
    Outfit,
    Person,
    Pram,
    Suitcase,
    Trolley,
    Walker,
)
from gaitpipe.simulator.actors import Actor, Route
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.colours import in_colour, random_tints, tint
from gaitpipe.simulator.drawing import Look, paint
from gaitpipe.simulator.figure import POINTS_A_PIECE, Material
from gaitpipe.simulator.scenery import mottle, scenery
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.segment.refiner import BEYOND_THE_EDGE, BODY_HEIGHT, CROP_SIZE

from .refiner_camera import through_a_camera
from .refiner_decoys import with_decoy
from .refiner_looks import blend_in, random_look

NOW = np.array([0.5])
"""The time, in seconds, at which a crop shows its actors."""
WITH_COMPANY = 0.19
"""The share of walkers who have a dog, a pram, a trolley or a suitcase."""
NEAR_WALL = 1.5
"""Metres behind the walker."""
IN_COLOUR = 0.47
"""The share of crops that are in colour. The others stand for grey and infrared footage."""
SUBJECTS = {"walker": 0.875, "half": 0.04, "companion": 0.035, "decoy": 0.04, "speck": 0.01}
"""The share of crops that is framed on each subject.

Motion may show only half of a walker. A speck is a distant walker, and a decoy is nobody.
"""
PICTURE = slice(0, 3)
BACKGROUND = slice(3, 6)
TRUTH = slice(6, 9)
"""A crop's planes: Y, Cb and Cr twice, then all bodies, those that touch, and companions."""


@dataclass
class _Shot:
    """Who is in a crop, and how it is framed."""

    camera: Camera
    people: list[Actor]
    companions: list[Actor]
    shift: float = 0
    """Metres to the right, which bring a close-up's subject to the middle."""
    unseen: list[Material] = field(default_factory=list)
    """The first person's garments that are as bright as the scene."""

    @property
    def actors(self) -> list[Actor]:
        return [*self.people, *self.companions]

    def shape(self, actor: Actor, time: Floats = NOW) -> Floats:
        """The actor's convex pieces in the world, as (pieces, points, 3)."""
        shape: Floats = actor.pieces(time)[0] + np.array([self.shift, 0, 0])
        return shape


def render_crop(seed: tuple[int, int]) -> Gray:
    """(9, height, width): the `PICTURE`, its `BACKGROUND` and the `TRUTH`."""
    rng = np.random.default_rng(seed)
    subject = rng.choice(list(SUBJECTS), p=list(SUBJECTS.values()))
    shot = _shot_of(rng, subject)
    camera = shot.camera
    first = shot.people[0]
    wall_is_near = rng.random() < 0.4
    wall = -rng.uniform(0.4, NEAR_WALL) if wall_is_near else -rng.uniform(NEAR_WALL, 40)
    empty = _empty_scene(rng, camera, wall)
    shapes = [shot.shape(actor) for actor in shot.actors]
    looks = [random_look(rng, empty) for _ in shapes]
    blend_in(rng, looks[0], shot.unseen, empty)

    picture = empty.copy()
    background = empty.copy()
    _cast_shadows(rng, picture, shapes, camera, wall)
    if rng.random() < 0.15:
        reflection = camera.project(shapes[0] * (1, -1, 1))
        _overlay(rng, picture, reflection, first, looks[0], np.array(rng.uniform(0.1, 0.5)))

    nobody = subject == "decoy" or rng.random() < 0.1
    ghost_chance = 0.5 if nobody else 0.14
    if rng.random() < ghost_chance:
        _leave_a_ghost(rng, background, shot, looks[0])

    truth = _paint_actors(picture, shot, shapes, looks, nobody=nobody)
    if subject == "decoy":
        picture = with_decoy(rng, picture)
    planes = [*through_a_camera(rng, picture, background), *truth]
    method = cv2.INTER_AREA if camera.size[1] > 1.5 * CROP_SIZE[1] else cv2.INTER_LINEAR
    planes = [cv2.resize(plane, CROP_SIZE, interpolation=method) for plane in planes]
    return _cut_by_an_edge(rng, np.stack(planes))


def _leave_a_ghost(rng: Generator, background: Gray, shot: _Shot, look: Look) -> None:
    """Paint patches of the first person into the background.

    A median background keeps such traces of someone who walks toward the camera, lingers or has
    just left.
    """
    person = shot.people[0]
    mottling = mottle(rng, shot.camera.size, roughness=0.5)
    patches = np.clip(3 * mottling + rng.uniform(-1, 4), 0, 1)
    shape = shot.shape(person, NOW + rng.normal(0, 0.25))
    shape = shape + np.array([0, 0, rng.normal(-0.5, 1)])
    opacity = patches * rng.uniform(0.5, 1)
    _overlay(rng, background, shot.camera.project(shape), person, look, opacity)


def _shot_of(rng: Generator, subject: str) -> _Shot:
    """Choose the actors, and frame the camera on the `subject`, which is one of `SUBJECTS`."""
    person = Person.random(rng).at_pace(rng.uniform(0.7, 1.35))
    is_tiny = subject == "speck" or (subject == "decoy" and rng.random() < 0.6)
    camera, spot = _framing(rng, person, tiny=is_tiny)
    first = _actor(rng, person, spot)
    shot = _Shot(camera, people=[first], companions=[])
    if rng.random() < 0.2:
        shot.people.append(_actor(rng, Person.random(rng), spot + rng.normal(0, (0.4, 0.9))))
    if subject == "companion" or rng.random() < WITH_COMPANY:
        shot.companions.append(_companion(rng, first.route))
    if subject == "companion":
        _close_in(rng, shot, shot.shape(shot.companions[0]))
    elif subject == "half":
        points, shot.unseen = _half_of(rng, shot.shape(first))
        _close_in(rng, shot, points)
    return shot


def _paint_actors(
    picture: Gray, shot: _Shot, shapes: list[Floats], looks: list[Look], *, nobody: bool
) -> list[Gray]:
    """Paint the actors into the picture, and return the planes of the `TRUTH`.

    With `nobody`, only companions are painted. Each mask is whole, so that the network learns to
    fill in what a dog hides.
    """
    people = len(shot.people)
    masks = np.zeros((len(shapes), *picture.shape[:2]), np.uint8)
    shown = range(people if nobody else 0, len(shapes))
    far_first = sorted(shown, key=lambda index: shapes[index][..., 2].mean())
    for index in far_first:
        pieces = shot.camera.project(shapes[index])
        masks[index] = paint(picture, pieces, shot.actors[index].materials, looks[index])
    bodies = masks[:people].max(axis=0)
    body_masks = [masks[index] for index in far_first if index < people]
    touching = bodies if _touching(body_masks) else np.zeros_like(bodies)
    companions = masks[people:].max(axis=0, initial=0)
    return [bodies, touching, companions]


def _empty_scene(rng: Generator, camera: Camera, wall: float) -> Gray:
    """The scene without its actors, in grey or RGB. `wall` is the z of its wall, in metres."""
    horizon = camera.project(np.array([0, 0, wall]))[1]
    scene = scenery(
        rng,
        camera.size,
        horizon=horizon,
        tones=_wall_and_ground(rng),
        texture=np.exp(rng.uniform(0.2, 3)),
        clutter=int(rng.choice([0, 0, 3, 12, 40])),
    )
    if rng.random() < IN_COLOUR:
        vividness = rng.choice([0.03, 0.08, 0.15, 0.35])
        return in_colour(rng, scene, horizon=horizon, vividness=vividness)
    return scene


def _cast_shadows(
    rng: Generator, picture: Gray, shapes: list[Floats], camera: Camera, wall: float
) -> None:
    if rng.random() < 0.1:
        # Someone out of view casts a long shadow into the crop.
        aside = rng.choice((-1, 1)) * rng.uniform(1, 4)
        offset = np.array([aside, 0, rng.uniform(-3, 0.5)])
        slant = (-aside * rng.uniform(0.6, 2), rng.normal(0, 0.6))
        lamp = Lamp(slant, strength=rng.uniform(0.2, 0.7), softness=0.01)
        lamp.cast(picture, shapes[0] + offset, camera, wall=wall)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        lamp = _random_lamp(rng)
        for shape in shapes:
            lamp.cast(picture, shape, camera, wall=wall)
    if wall > -NEAR_WALL and rng.random() < 0.55:
        # A room's light puts a soft shadow on the wall.
        slant = (rng.normal(0, 1.5), -rng.uniform(2, 10))
        room = Lamp(slant, strength=rng.uniform(0.15, 0.75), softness=rng.uniform(0.025, 0.12))
        room.cast(picture, shapes[0], camera, wall=wall)
    if rng.random() < 0.6:
        overhead = Lamp((0, 0), strength=rng.uniform(0.05, 0.4), softness=rng.uniform(0.03, 0.15))
        overhead.cast(picture, shapes[0], camera, wall=wall)


def _random_lamp(rng: Generator) -> Lamp:
    across = rng.normal(0, rng.choice((0.7, 2.5)))
    falls_behind = rng.random() < 0.8
    toward_camera = -abs(rng.normal(0.3, 1.5)) if falls_behind else rng.uniform(0, 1)
    # The sun and most lamps are warmer than the sky that lights their shadows.
    warmth = np.power((1.12, 1, 0.8), rng.normal(0.3, 0.6)) * random_tints(rng, 1, 0.03)[0]
    strength = rng.uniform(0.05, 0.75) ** 1.4
    softness = np.exp(rng.uniform(-4.8, -2))
    return Lamp((across, toward_camera), strength, softness, tint=tuple(tint(warmth)))


def _framing(rng: Generator, person: Person, *, tiny: bool) -> tuple[Camera, Floats]:
    """A camera, and the spot on the ground where the person is.

    Most crops are snug, like that of a tracked walker. Some are rough, like a first guess.
    """
    error = 3.5 if rng.random() < 0.22 else 1
    zoom = rng.uniform(0.17, 0.38) if tiny else np.exp(rng.uniform(np.log(0.38), np.log(1.6)))
    distance = np.exp(rng.uniform(np.log(3), np.log(20)))
    height = rng.uniform(0.5, 1.8)
    rise = distance * rng.uniform(0, 0.6)
    if rng.random() < 0.3:
        height += rise
    camera = Camera(
        size=(round(CROP_SIZE[0] * zoom), round(CROP_SIZE[1] * zoom)),
        distance=distance,
        height=height,
        coverage=person.stature * CROP_SIZE[1] / BODY_HEIGHT * np.exp(rng.normal(0, 0.06 * error)),
        roll=rng.normal(0, 2.5),
        aim=person.stature * (0.5 + rng.normal(0, 0.025 * error)),
    )
    return camera, np.array([rng.normal(0, 0.08 * error), 0])


def _close_in(rng: Generator, shot: _Shot, points: Floats) -> None:
    """Frame the points as if they were a whole body."""
    lowest = points[..., 1].min()
    highest = points[..., 1].max()
    coverage = (highest - lowest) * CROP_SIZE[1] / BODY_HEIGHT * np.exp(rng.normal(0.05, 0.12))
    shot.camera = replace(shot.camera, coverage=coverage, aim=(lowest + highest) / 2)
    shot.shift = rng.normal(0, 0.08) - points[..., 0].mean()


def _half_of(rng: Generator, shape: Floats) -> tuple[Floats, list[Material]]:
    """The points of a body's upper or lower half, and the garments of the other."""
    points = shape.reshape(-1, 3)
    is_upper = points[:, 1] > points[:, 1].max() / 2
    if rng.random() < 0.5:
        return points[is_upper], [Material.TROUSERS]
    return points[~is_upper], [Material.TOP, Material.SLEEVE]


def _wall_and_ground(rng: Generator) -> tuple[float, float]:
    """The greys of the wall and of the ground, which are often alike."""
    wall = rng.uniform(25, 255)
    ground = wall + rng.normal(0, 12) if rng.random() < 0.4 else rng.uniform(25, 245)
    return wall, ground


def _actor(rng: Generator, person: Person, spot: Floats) -> "Walker | Cyclist | _Bundled":
    """Someone who is at `spot` about now: a cyclist, someone standing or, mostly, a walker."""
    if rng.random() < 0.55:
        angle = rng.uniform(0, 2 * np.pi)
    else:
        # They cross the picture, to the left or to the right.
        angle = rng.normal(np.pi * rng.integers(2), 0.2)
    way = np.array([np.cos(angle), np.sin(angle)])
    kind = rng.random()
    outfit = Outfit.random(rng, bag_chance=0.3)
    stops = [tuple(spot - 0.6 * way), tuple(spot + 5 * way)]
    if kind < 0.04:
        return Cyclist(person, stops, speed=rng.uniform(0.3, 2.5))
    if kind < 0.1:
        return Walker(person, [tuple(spot), 2.0, stops[1]], outfit=outfit)
    walker = Walker(person, stops, outfit=outfit, first_phase=rng.random())
    return _Bundled(rng, walker) if kind > 0.7 else walker


class _Bundled:
    """A walker with a scarf, an open coat or a bundle, who is still one person."""

    def __init__(self, rng: Generator, walker: Walker) -> None:
        count = int(rng.integers(1, 4))
        kinds = (Material.TOP, Material.TOP, Material.SLEEVE, Material.GEAR)
        middles = rng.normal(0, 0.11, (count, 1, 3))
        middles[..., 1] = rng.uniform(0.36, 0.7, (count, 1)) * walker.person.stature
        directions = rng.normal(size=(count, POINTS_A_PIECE, 3))
        reach = rng.uniform((0.06, 0.12, 0.06), (0.26, 0.36, 0.26), (count, 1, 3))
        offsets = reach * directions / np.linalg.norm(directions, axis=2, keepdims=True)
        # Cloth hangs from the body, and swings out toward its lower end.
        offsets += offsets[..., 1:2] * rng.normal(0, (0.3, 0, 0.3), (count, 1, 3))
        self._walker = walker
        self._things = middles + offsets
        self.end = walker.end
        self.route = walker.route
        chosen = rng.integers(len(kinds), size=count)
        self.materials = walker.materials + [kinds[index] for index in chosen]

    def pieces(self, times: Floats) -> Floats:
        things = np.broadcast_to(self._things, (len(times), *self._things.shape))
        carried = place(things, self.route.position(times), self.route.facing(times))
        return np.concatenate([self._walker.pieces(times), carried], axis=1)


def _companion(rng: Generator, route: Route) -> Actor:
    if rng.random() < 0.55:
        aside = rng.choice((-1, 1)) * rng.uniform(0.25, 0.7)
        return Dog(route, ahead=rng.normal(0.1, 0.45), aside=aside, size=rng.uniform(0.55, 1.35))
    if rng.random() < 0.25:
        return Suitcase(route, ahead=rng.uniform(-0.3, 0.1), aside=0.3, size=rng.uniform(0.8, 1.2))
    kind = Pram if rng.random() < 0.6 else Trolley
    return kind(route, ahead=rng.uniform(0.15, 0.55), size=rng.uniform(0.8, 1.1))


def _overlay(
    rng: Generator, picture: Gray, pieces: Floats, actor: Actor, look: Look, opacity: Floats
) -> None:
    """Paint a blurred, translucent copy of an actor into the picture."""
    painted = picture.copy()
    paint(painted, pieces, actor.materials, look)
    change = cv2.GaussianBlur(painted.astype(np.float32) - picture, (0, 0), rng.uniform(0.3, 2))
    if picture.ndim == 3:
        opacity = opacity[..., None]
    picture[:] = np.clip(picture + opacity * change + 0.5, 0, 255)


def _touching(masks: list[Gray]) -> bool:
    """Whether two bodies touch, and enough of the far one shows to spoil the other's outline."""
    if len(masks) < 2:
        return False
    far, near = (mask > 127 for mask in masks)
    grown = cv2.dilate(near.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    touch = (grown & far).any()
    far_one_shows = near.any() and (far & ~near).sum() > 0.12 * near.sum()
    return bool(touch and far_one_shows)


def _cut_by_an_edge(rng: Generator, planes: Gray) -> Gray:
    """Now and then, blank a strip along a side, as when a crop reaches beyond the picture."""
    outside = np.full((len(planes), 1, 1), BEYOND_THE_EDGE, np.uint8)
    outside[TRUTH] = 0
    # Quarter turns bring each side to the top: the top, the bottom, the right and the left.
    for turns, chance, most_pixels in ((0, 0.15, 18), (2, 0.15, 18), (1, 0.08, 45), (3, 0.08, 45)):
        if rng.random() < chance:
            turned = np.rot90(planes, turns, axes=(1, 2))
            turned[:, : rng.integers(most_pixels)] = outside
    return planes
