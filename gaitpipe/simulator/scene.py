"""Film actors in a scene, keeping the truth about every frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np

from ..stages.arrays import Gray
from .actors import Actor
from .camera import Camera
from .colours import dress_tints, in_colour
from .drawing import Lamp, Look, paint
from .scenery import scenery
from .weather import Weather


@dataclass(frozen=True)
class Take:
    """One frame and its truth."""

    time: float
    picture: Gray
    """Grey, or RGB if the scene is in colour."""
    masks: list[Gray]
    """The whole of each actor, hidden by another or not."""


@dataclass(frozen=True)
class Scene:
    actors: Sequence[Actor]
    camera: Camera = field(default_factory=Camera)
    lamps: Sequence[Lamp] = (Lamp(),)
    seed: int = 0
    """Chooses the scenery, the actors' greys and the noise."""
    noise: float = 2.0
    wall: float = -6.0
    duration: float | None = None
    """By default, until the last actor arrives."""
    colour: bool = False
    looks: Sequence[Look] | None = None
    """One for each actor. By default the seed chooses them."""
    weather: Weather | None = None

    def backdrop(self) -> Gray:
        """The empty scene."""
        horizon = self.camera.project(np.array([0, 0, self.wall]))[1]
        rng = np.random.default_rng(self.seed)
        gray = scenery(rng, self.camera.size, horizon=horizon)
        return in_colour(rng, gray, horizon=horizon, vividness=0.08) if self.colour else gray

    def film(self, fps: float = 25) -> Iterator[Take]:
        rng = np.random.default_rng([self.seed, 1])
        backdrop = self.backdrop()
        looks = [Look.random(rng) for _ in self.actors]
        if self.colour:
            looks = [replace(look, tints=dress_tints(rng)) for look in looks]
        looks = list(self.looks or looks)
        # Each frame's noise is cut from one long strip, which is far quicker than drawing it anew.
        grain = np.round(rng.normal(0, self.noise, 2 * backdrop.size)).astype(np.int8)
        duration = self.duration
        if duration is None:
            duration = max(actor.end for actor in self.actors)
        for time in np.arange(0, duration, 1 / fps).tolist():
            picture, masks = self.draw(backdrop.copy(), looks, time)
            if self.weather:
                picture = self.weather.over(picture, rng)
            start = rng.integers(backdrop.size)
            noise = grain[start : start + backdrop.size].reshape(backdrop.shape)
            yield Take(time, cv2.add(picture, noise, dtype=cv2.CV_8U), masks)

    def draw(self, picture: Gray, looks: list[Look], time: float) -> tuple[Gray, list[Gray]]:
        """Return the backdrop with the actors and their shadows on it, and the actors' masks."""
        shapes = [actor.pieces(np.array([time]))[0] for actor in self.actors]
        for shape, lamp in product(shapes, self.lamps):
            lamp.cast(picture, shape, self.camera, wall=self.wall)
        masks = {}
        far_to_near = sorted(range(len(shapes)), key=lambda n: shapes[n][..., 2].mean())
        for n in far_to_near:
            projected = self.camera.project(shapes[n])
            masks[n] = paint(picture, projected, self.actors[n].materials, looks[n])
        return picture, [masks[n] for n in range(len(shapes))]


def write_video(
    pictures: Iterable[Gray], file: Path | BinaryIO, *, fps: float = 25, crf: int = 20
) -> None:
    """Encode grey or RGB pictures of even width and height as H.264 in MP4."""
    with av.open(file, "w", format="mp4") as container:
        # By default x264's pictures depend on the number of cores, and with AVX-512 on the run.
        options = {
            "preset": "veryfast",
            "crf": str(crf),
            "threads": "1",
            "x264-params": "cpu-independent=1",
        }
        stream = container.add_stream(
            "libx264", rate=Fraction(fps).limit_denominator(1001), options=options
        )
        for number, picture in enumerate(pictures):
            if not number:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            layout = "gray" if picture.ndim == 2 else "rgb24"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format=layout)))
        container.mux(stream.encode())
