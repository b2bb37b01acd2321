"""Synthetic crops for the mask refiner, with everything that makes real footage hard."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Camera, Cyclist, Lamp, Outfit, Person, Walker
from gaitpipe.simulator.actors import Actor
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import Look, paint
from gaitpipe.simulator.figure import POINTS_A_PIECE, Material
from gaitpipe.simulator.scenery import mottle, scenery
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.segment.refiner import BEYOND_THE_EDGE, BODY_HEIGHT, CROP_SIZE

NOW = np.array([0.5])


def render_crop(seed: tuple[int, int]) -> Gray:
    """(4, height, width): the frame, the background, all bodies, and the bodies that touch another."""
    rng = np.random.default_rng(seed)
    person = Person.random(rng).at_pace(rng.uniform(0.7, 1.35))
    camera, spot = _framing(rng, person)
    wall = -rng.uniform(0.4, 1.5) if rng.random() < 0.4 else -rng.uniform(1.5, 40)
    empty = scenery(
        rng,
        camera.size,
        horizon=camera.project(np.array([0, 0, wall]))[1],
        tones=_wall_and_ground(rng),
        texture=np.exp(rng.uniform(0.2, 3)),
        clutter=int(rng.choice([0, 0, 3, 12, 40])),
    )
    actors = [_actor(rng, person, spot)]
    if rng.random() < 0.2:
        actors.append(_actor(rng, Person.random(rng), spot + rng.normal(0, (0.4, 0.9))))
    shapes = [actor.pieces(NOW)[0] for actor in actors]
    looks = [_look(rng, empty) for _ in actors]

    picture, background = empty.copy(), empty.copy()
    if rng.random() < 0.1:  # the long shadow of someone out of view
        offset = np.array([rng.choice((-1, 1)) * rng.uniform(1, 4), 0, rng.uniform(-3, 0.5)])
        lamp = Lamp((-offset[0] * rng.uniform(0.6, 2), rng.normal(0, 0.6)), rng.uniform(0.2, 0.7), 0.01)
        lamp.cast(picture, shapes[0] + offset, camera, wall=wall)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        across = rng.normal(0, rng.choice((0.7, 2.5)))
        slant = across, -abs(rng.normal(0.3, 1.5)) if rng.random() < 0.8 else rng.uniform(0, 1)
        lamp = Lamp(slant, strength=rng.uniform(0.05, 0.75) ** 1.4, softness=np.exp(rng.uniform(-4.8, -2)))
        for shape in shapes:
            lamp.cast(picture, shape, camera, wall=wall)
    if rng.random() < 0.6:
        overhead = Lamp((0, 0), rng.uniform(0.05, 0.4), rng.uniform(0.03, 0.15))
        overhead.cast(picture, shapes[0], camera, wall=wall)
    if rng.random() < 0.15:
        reflection = camera.project(shapes[0] * (1, -1, 1))
        _overlay(rng, picture, reflection, actors[0], looks[0], np.array(rng.uniform(0.1, 0.5)))

    # A median background keeps traces of someone who walks toward the camera, lingers or has just left.
    nobody = rng.random() < 0.09
    if rng.random() < (0.5 if nobody else 0.14):
        patches = np.clip(3 * mottle(rng, camera.size, roughness=0.5) + rng.uniform(-1, 4), 0, 1)
        earlier = actors[0].pieces(NOW + rng.normal(0, 0.25))[0] + np.array([0, 0, rng.normal(-0.5, 1)])
        _overlay(rng, background, camera.project(earlier), actors[0], looks[0], patches * rng.uniform(0.5, 1))

    masks = [np.zeros_like(picture)]
    if not nobody:
        far_first = sorted(range(len(actors)), key=lambda index: shapes[index][..., 2].mean())
        masks = [paint(picture, camera.project(shapes[i]), actors[i].materials, looks[i]) for i in far_first]
    bodies = np.max(masks, axis=0)
    planes = [*_through_a_camera(rng, picture, background), bodies, bodies * _touching(masks)]
    method = cv2.INTER_AREA if camera.size[1] > 1.5 * CROP_SIZE[1] else cv2.INTER_LINEAR
    planes = [cv2.resize(plane, CROP_SIZE, interpolation=method) for plane in planes]
    return _cut_by_an_edge(rng, np.stack(planes))


def _framing(rng: Generator, person: Person) -> tuple[Camera, Floats]:
    """Mostly the snug crop of a tracked walker; sometimes the rough one of a first guess."""
    error = 3.5 if rng.random() < 0.22 else 1
    zoom = np.exp(rng.uniform(np.log(0.38), np.log(1.6)))
    distance = np.exp(rng.uniform(np.log(3), np.log(20)))
    camera = Camera(
        size=(round(CROP_SIZE[0] * zoom), round(CROP_SIZE[1] * zoom)),
        distance=distance,
        height=rng.uniform(0.5, 1.8) + distance * rng.uniform(0, 0.6) * (rng.random() < 0.3),
        coverage=person.stature * CROP_SIZE[1] / BODY_HEIGHT * np.exp(rng.normal(0, 0.06 * error)),
        roll=rng.normal(0, 2.5),
        aim=person.stature * (0.5 + rng.normal(0, 0.025 * error)),
    )
    return camera, np.array([rng.normal(0, 0.08 * error), 0])


def _wall_and_ground(rng: Generator) -> tuple[float, float]:
    wall = rng.uniform(25, 255)
    return wall, wall + rng.normal(0, 12) if rng.random() < 0.4 else rng.uniform(25, 245)


def _actor(rng: Generator, person: Person, spot: Floats) -> Actor:
    """Somebody or something that passes `spot` about now."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.55 else rng.normal(np.pi * rng.integers(2), 0.2)
    way = np.array([np.cos(angle), np.sin(angle)])
    kind, outfit = rng.random(), Outfit.random(rng, bag_chance=0.3)
    stops = [tuple(spot - 0.6 * way), tuple(spot + 5 * way)]
    if kind < 0.04:
        return Cyclist(person, stops, speed=rng.uniform(0.3, 2.5))
    if kind < 0.1:
        return Walker(person, [tuple(spot), 2.0, stops[1]], outfit=outfit)
    walker = Walker(person, stops, outfit=outfit, first_phase=rng.random())
    return _Bundled(rng, walker) if kind > 0.7 else walker


class _Bundled:
    """A walker with loose things about them: a scarf, an open coat, a bundle. They are still one person."""

    def __init__(self, rng: Generator, walker: Walker) -> None:
        count, kinds = int(rng.integers(1, 4)), (Material.TOP, Material.TOP, Material.SLEEVE, Material.GEAR)
        middles = rng.normal(0, 0.11, (count, 1, 3))
        middles[..., 1] = rng.uniform(0.36, 0.7, (count, 1)) * walker.person.stature
        directions = rng.normal(size=(count, POINTS_A_PIECE, 3))
        reach = rng.uniform((0.06, 0.12, 0.06), (0.26, 0.36, 0.26), (count, 1, 3))
        offsets = reach * directions / np.linalg.norm(directions, axis=2, keepdims=True)
        # Cloth hangs from the body, and swings out toward its lower end.
        offsets += offsets[..., 1:2] * rng.normal(0, (0.3, 0, 0.3), (count, 1, 3))
        self._walker, self._things, self.end = walker, middles + offsets, walker.end
        self.materials = walker.materials + [kinds[index] for index in rng.integers(len(kinds), size=count)]

    def pieces(self, times: Floats) -> Floats:
        things = np.broadcast_to(self._things, (len(times), *self._things.shape))
        route = self._walker.route
        carried = place(things, route.position(times), route.facing(times))
        return np.concatenate([self._walker.pieces(times), carried], axis=1)


def _look(rng: Generator, scene: Gray) -> Look:
    """Clothes are often black, and often as grey as what is behind them."""
    count = len(Material)
    if rng.random() < 0.18:
        return _in_one_dark_tone(rng, scene)
    behind = np.full(count, scene[: len(scene) // 2].mean())
    behind[[Material.TROUSERS, Material.SHOES]] = scene[len(scene) * 2 // 3 :].mean()
    choices = [rng.uniform(5, 60, count), rng.uniform(10, 255, count), behind + rng.normal(0, 16, count)]
    tones = np.choose(rng.choice(3, count, p=[0.36, 0.36, 0.28]), choices).clip(3, 270)
    tones[Material.SKIN] = rng.uniform(40, 230) if rng.random() < 0.6 else behind[0] + rng.normal(0, 20)
    on_the_arms = Material.TOP if rng.random() < 0.85 else Material.SKIN
    tones[Material.SLEEVE] = tones[on_the_arms] * rng.normal(1, 0.08)
    return Look.random(rng, tones=tones)


def _in_one_dark_tone(rng: Generator, scene: Gray) -> Look:
    """Without such people, a flat dark figure would always be a shadow."""
    tones = scene.mean() * rng.uniform(0.1, 0.6) * rng.normal(1, rng.uniform(0, 0.15), len(Material))
    tones[Material.SKIN] *= rng.choice([1, rng.uniform(1, 2.5)])
    look = Look.random(rng, tones=tones)
    return replace(look, weaves=look.weaves * rng.uniform(0, 0.6), rounding=rng.uniform(-0.2, 0.2))


def _overlay(
    rng: Generator, picture: Gray, pieces: Floats, actor: Actor, look: Look, opacity: Floats
) -> None:
    painted = picture.copy()
    paint(painted, pieces, actor.materials, look)
    change = cv2.GaussianBlur(painted.astype(np.float32) - picture, (0, 0), rng.uniform(0.3, 2))
    picture[:] = np.clip(picture + opacity * change + 0.5, 0, 255)


def _touching(masks: list[Gray]) -> bool:
    """Whether two bodies touch, with enough of the far one showing to spoil the near one's outline."""
    if len(masks) < 2:
        return False
    far, near = (mask > 127 for mask in masks)
    grown = cv2.dilate(near.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return bool((grown & far).any() and (far & ~near).sum() > 0.12 * near.sum() > 0)


def _through_a_camera(rng: Generator, picture: Gray, background: Gray) -> list[Gray]:
    size = picture.shape[::-1]
    frame, median = picture.astype(np.float32), background.astype(np.float32)
    if rng.random() < 0.06:  # a box or caption drawn into the picture
        corners = (rng.random((2, 2)) * 0.4 + [[-0.1], [0.7]]) * size
        cv2.rectangle(frame, *corners.astype(int).tolist(), rng.uniform(0, 255), 1 + size[1] // 150)
    if rng.random() < 0.3:  # the walker's own motion blur
        frame = median + cv2.blur(frame - median, (3 + 2 * int(rng.integers(1 + size[1] // 100)), 1))

    drift = np.eye(2, 3) + rng.normal(0, (0.003, 0.003, 0.5), (2, 3)) * rng.choice([0.1, 0.5, 1, 2.2])
    median = cv2.warpAffine(median, drift, size, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.35:
        median = cv2.GaussianBlur(median, (0, 0), rng.uniform(0.4, 1.2))
    frame *= 1 + rng.exponential(0.015) * mottle(rng, size, roughness=0.4) + rng.normal(0, 0.025)

    blur, halo = rng.uniform(0.3, 0.95), rng.uniform(0, 1.3) * (rng.random() < 0.5)
    noise, exposure = np.exp(rng.uniform(-0.7, 1.9)), rng.uniform(1, 1.4) if rng.random() < 0.15 else 1
    quality = int(rng.uniform(25, 100)) if rng.random() < 0.7 else 100
    shots = []
    for shot, share in ((frame, 1), (median, rng.uniform(0.2, 0.8))):
        shot = cv2.GaussianBlur(shot * exposure, (0, 0), blur)
        shot += halo * (shot - cv2.GaussianBlur(shot, (0, 0), 1.4, sigmaY=0.9))
        shot += share * noise * rng.standard_normal(shot.shape, np.float32)
        level = [cv2.IMWRITE_JPEG_QUALITY, round(100 - share * (100 - quality))]
        packed = cv2.imencode(".jpg", np.clip(shot + 0.5, 0, 255).astype(np.uint8), level)[1]
        shots.append(np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)))
    return shots


def _cut_by_an_edge(rng: Generator, planes: Gray) -> Gray:
    outside = np.array([BEYOND_THE_EDGE, BEYOND_THE_EDGE, 0, 0], np.uint8)[:, None, None]
    for turns, chance, reach in ((0, 0.15, 18), (2, 0.15, 18), (1, 0.08, 45), (3, 0.08, 45)):
        if rng.random() < chance:
            np.rot90(planes, turns, axes=(1, 2))[:, : rng.integers(reach)] = outside
    return planes
