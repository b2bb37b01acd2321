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
    def __init__(self, stops):
        self._route = Route(stops, speed=3.0)
        body = list(product((-2, 2), (0.25, 0.85), (-0.85, 0.85)))
        roof, sills = (
            product((-1.1, 0.4), [1.45], (-0.7, 0.7)),
            product((-1.6, 1.1), [0.85], (-0.8, 0.8)),
        )
        hubs, around = product((-1.25, 1.25), (-0.86, 0.86)), np.linspace(0, 2 * np.pi, 13)
        wheels = [
            [(x + 0.32 * np.cos(a), 0.32 + 0.32 * np.sin(a), z) for a in around] for x, z in hubs
        ]
        pieces = body, [*roof, *sills], *wheels
        self._pieces = np.array([np.resize(each, (POINTS_A_PIECE, 3)) for each in pieces])
        self.materials, self.end = (
            [Material.TOP, Material.GEAR] + [Material.SHOES] * 4,
            self._route.end,
        )

    def pieces(self, times):
        pieces = np.broadcast_to(self._pieces, (len(times), *self._pieces.shape))
        return place(pieces, self._route.position(times), self._route.facing(times))


@dataclass(frozen=True)
class HardScene(Scene):
    gloss: float = 0.0
    """From 0 to 1: how strongly the floor mirrors the actors."""
    exposure: Callable | None = None
    """The picture's gain at each time."""
    shake: Callable | None = None
    """At each time, the picture's shift in pixels to the right and down, and its roll in degrees."""

    def draw(self, picture, looks, time):
        if self.gloss:
            (actor,), (look,) = self.actors, looks
            shape = actor.pieces(np.array([time]))[0]
            for lamp in self.lamps:
                lamp.cast(picture, shape, self.camera, wall=self.wall)
            mirrored = picture.copy()
            paint(mirrored, self.camera.project(shape * (1, -1, 1)), actor.materials, look)
            picture = cv2.addWeighted(picture, 1 - self.gloss, mirrored, self.gloss, 0)
        picture, masks = Scene.draw(
            replace(self, lamps=()) if self.gloss else self, picture, looks, time
        )
        if self.shake:
            (right, down, roll), size = self.shake(time), self.camera.size
            shift = np.array([[0, 0, right], [0, 0, down]])
            motion = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, 1) + shift
            picture = cv2.warpAffine(picture, motion, size, borderMode=cv2.BORDER_REFLECT)
            masks = [cv2.warpAffine(mask, motion, size) for mask in masks]
        if self.exposure:
            picture = cv2.convertScaleAbs(picture, alpha=self.exposure(time))
        return picture, masks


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

    @classmethod
    def of(cls, path, *scenes, fps=25, slowed=1, underlay=None, overlay=None):
        """Several scenes are joined by cuts. The video plays `slowed` times slower than it was filmed.

        `underlay` and `overlay` take a picture and its time, and draw on it behind the actors or over them.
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
        film = cls(path, fps / slowed, masks)
        film.shape = scenes[0].camera.size[::-1]
        return film

    def run(self, **options):
        return Pipeline(**options).run(self.path)

    def overlaps(self, walk):
        """(frames, actors): the intersection over union of the walk's masks with each actor's true one."""
        rows = []
        for time, box, mask in zip(walk.times, walk.boxes, walk.masks, strict=True):
            found = np.packbits(paste_bodies([Body(Box(*box.tolist()), mask)], self.shape) > 127)
            truths = self.masks[round(time * self.fps)]
            rows.append(
                [
                    np.bitwise_count(found & true).sum() / np.bitwise_count(found | true).sum()
                    for true in truths
                ]
            )
        return np.array(rows)

    def fit(self, walk):
        """The walk's mean overlap with the actor whom it fits best."""
        return self.overlaps(walk).mean(axis=0).max()
