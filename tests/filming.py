"""Film simulated scenes for tests, and compare what is found with the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Outfit, Person, Scene, Walker, write_video
from gaitpipe.simulator.actors import Route
from gaitpipe.simulator.camera import place
from gaitpipe.simulator.drawing import fill, paint
from gaitpipe.simulator.figure import POINTS_A_PIECE, Material
from gaitpipe.stages.frame import Body, paste_bodies
from gaitpipe.stages.geometry import Box
from gaitpipe.stages.walk import Walk

ACROSS = [(-2.9, 0.0), (2.9, 0.0)]


def person(seed):
    return Person.random(np.random.default_rng(seed))


def walker(seed=0, stops=ACROSS, **options):
    return Walker(person(seed), stops, **options)


class Car:
    """An actor that moves but is no person. Each of its pieces is the hull of some points."""

    def __init__(self, stops):
        self._route = Route(stops, speed=3.0)
        self.end = self._route.end
        body = list(product((-2, 2), (0.25, 0.85), (-0.85, 0.85)))
        roof = product((-1.1, 0.4), [1.45], (-0.7, 0.7))
        sills = product((-1.6, 1.1), [0.85], (-0.8, 0.8))
        cabin = [*roof, *sills]
        wheels = [self._wheel(x, z) for x, z in product((-1.25, 1.25), (-0.86, 0.86))]
        pieces = body, cabin, *wheels
        self._pieces = np.array([np.resize(piece, (POINTS_A_PIECE, 3)) for piece in pieces])
        self.materials = [Material.TOP, Material.GEAR] + [Material.SHOES] * 4

    @staticmethod
    def _wheel(x, z, radius=0.32):
        angles = np.linspace(0, 2 * np.pi, 13)
        return [(x + radius * np.cos(a), radius + radius * np.sin(a), z) for a in angles]

    def pieces(self, times):
        pieces = np.broadcast_to(self._pieces, (len(times), *self._pieces.shape))
        return place(pieces, self._route.position(times), self._route.facing(times))


@dataclass(frozen=True)
class HardScene(Scene):
    """A scene with a glossy floor, changing exposure or a shaking camera."""

    gloss: float = 0.0
    """From 0 to 1: how strongly the floor mirrors the actors."""
    exposure: Callable | None = None
    """The picture's gain at each time."""
    shake: Callable | None = None
    """At each time, the picture's shift in pixels right and down, and its roll in degrees."""

    def draw(self, picture, looks, time):
        if self.gloss:
            # The shadows lie under the reflection, so they are cast first.
            picture = self._with_shadows_and_reflection(picture, looks, time)
            picture, masks = Scene.draw(replace(self, lamps=()), picture, looks, time)
        else:
            picture, masks = Scene.draw(self, picture, looks, time)
        if self.shake:
            right, down, roll = self.shake(time)
            width, height = size = self.camera.size
            shift = np.array([[0, 0, right], [0, 0, down]])
            motion = cv2.getRotationMatrix2D((width / 2, height / 2), roll, 1) + shift
            picture = cv2.warpAffine(picture, motion, size, borderMode=cv2.BORDER_REFLECT)
            masks = [cv2.warpAffine(mask, motion, size) for mask in masks]
        if self.exposure:
            picture = cv2.convertScaleAbs(picture, alpha=self.exposure(time))
        return picture, masks

    def _with_shadows_and_reflection(self, picture, looks, time):
        (actor,) = self.actors
        (look,) = looks
        shape = actor.pieces(np.array([time]))[0]
        for lamp in self.lamps:
            lamp.cast(picture, shape, self.camera, wall=self.wall)
        mirrored = picture.copy()
        paint(mirrored, self.camera.project(shape * (1, -1, 1)), actor.materials, look)
        return cv2.addWeighted(picture, 1 - self.gloss, mirrored, self.gloss, 0)


def rendered_walk(who, take=0, *, facing=0, bag=None):
    """One cycle of true masks, without the cost of video."""
    rng = np.random.default_rng([who, take, 1])
    outfit = replace(Outfit.random(np.random.default_rng([who, 2])), bag=bag)
    way = np.array([np.cos(np.radians(facing)), -np.sin(np.radians(facing))])
    actor = Walker(
        person(who).on_another_walk(rng), [tuple(-0.7 * way), tuple(2 * way)], outfit=outfit
    )
    times = np.arange(13) / 12 * actor.person.period
    camera = Camera((170, 140), coverage=2.6)
    return Walk(
        times=times,
        boxes=np.tile((0, 0, *camera.size), (len(times), 1)),
        masks=tuple(fill(pieces, camera.size) for pieces in camera.project(actor.pieces(times))),
        phase=actor.phase(times),
        heading="sideways",
        mirrored=False,
        quality=1,
        digest=f"{who}-{take}",
    )


@dataclass
class Film:
    """A video file, and the true mask of each actor in each of its frames."""

    path: object
    fps: float
    masks: list
    """For each frame, each actor's mask as packed bits."""
    shape: tuple

    @classmethod
    def of(cls, path, *scenes, fps=25, slowed=1, underlay=None, overlay=None):
        """Film some scenes, joined by cuts.

        Args:
            slowed: How many times slower the video plays than it was filmed.
            underlay: Takes a picture and its time, and draws on it behind the actors.
            overlay: The same, but over them.
        """
        masks = []

        def pictures():
            for scene in scenes:
                for take in scene.film(fps):
                    masks.append([np.packbits(mask > 127) for mask in take.masks])
                    picture = take.picture.copy()
                    if underlay:
                        underlay(picture, take.time)
                        for mask in take.masks:
                            np.copyto(picture, take.picture, where=mask > 127)
                    if overlay:
                        overlay(picture, take.time)
                    yield picture

        write_video(pictures(), path, fps=fps / slowed)
        width, height = scenes[0].camera.size
        return cls(path, fps / slowed, masks, shape=(height, width))

    def run(self, **options):
        return Pipeline(**options).run(self.path)

    def overlaps(self, walk):
        """Return (frames, actors): how well each of the walk's masks overlaps each true one."""
        rows = []
        for time, box, mask in zip(walk.times, walk.boxes, walk.masks, strict=True):
            found = np.packbits(paste_bodies([Body(Box(*box.tolist()), mask)], self.shape) > 127)
            truths = self.masks[round(time * self.fps)]
            rows.append([_intersection_over_union(found, truth) for truth in truths])
        return np.array(rows)

    def fit(self, walk):
        """The walk's mean overlap with the actor whom it fits best."""
        return self.overlaps(walk).mean(axis=0).max()


def _intersection_over_union(first_bits, second_bits):
    intersection = np.bitwise_count(first_bits & second_bits).sum()
    return intersection / np.bitwise_count(first_bits | second_bits).sum()
