"""Film simulated scenes for tests, and compare what is found with the truth."""

from dataclasses import dataclass, replace

import numpy as np

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Outfit, Person, Walker, write_video
from gaitpipe.simulator.drawing import fill
from gaitpipe.stages.frame import Body, paste_bodies
from gaitpipe.stages.geometry import Box
from gaitpipe.stages.walk import Walk

ACROSS = [(-2.9, 0.0), (2.9, 0.0)]


def person(seed):
    return Person.random(np.random.default_rng(seed))


def walker(seed=0, stops=ACROSS, **options):
    return Walker(person(seed), stops, **options)


def rendered_walk(who, take=0, *, facing=0, bag=None):
    """One cycle of true masks, without the cost of video."""
    rng = np.random.default_rng([who, take, 1])
    outfit = replace(Outfit.random(np.random.default_rng([who, 2])), bag=bag)
    way = np.array([np.cos(np.radians(facing)), -np.sin(np.radians(facing))])
    actor = Walker(person(who).on_another_walk(rng), [tuple(-0.7 * way), tuple(2 * way)], outfit=outfit)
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
