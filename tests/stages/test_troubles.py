"""Colour, weather and companions: the masks hold up, or else the true cause is named."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Dog, Pram, Scene, Weather, write_video
from gaitpipe.simulator.colours import tint
from gaitpipe.simulator.drawing import Look
from gaitpipe.simulator.figure import Material
from gaitpipe.stages.background.plain import plain_background
from gaitpipe.stages.frame import Body, Frame, Pyramid
from gaitpipe.stages.gait.extract import extract_walks
from gaitpipe.stages.geometry import Box
from gaitpipe.stages.walk import Walk
from tests.filming import Film, rendered_walk, walker
from tests.stages.decode import clips

WALL = 150
GARMENTS = [Material.TOP, Material.SLEEVE, Material.TROUSERS]
RAIN = Weather(flakes=200, thickness=2, fall=(8, 45), opacity=0.6)


class GreyWall(Scene):
    def backdrop(self):
        wall = (WALL + (super().backdrop().astype(int) - WALL) // 12).astype(np.uint8)
        return np.dstack([wall[..., 1]] * 3) if self.colour else wall


def as_bright_as_the_wall(garments, colour=(1, 1, 1)):
    look = Look.random(np.random.default_rng(0))
    look.tones[Material.SKIN] = 90
    look.tones[garments] = WALL
    tints = np.ones((len(Material), 3))
    tints[garments] = tint(colour)
    return replace(look, weaves=0 * look.weaves, rounding=0.05, tints=tints)


def film_of(tmp_path, look, *, colour):
    scene = GreyWall([walker()], lamps=(), colour=colour, looks=[look])
    return Film.of(tmp_path / "a.mp4", scene, fps=15)


@pytest.mark.parametrize("colour", [(215, 90, 70), (70, 150, 90), (85, 135, 195)])
def test_clothes_as_bright_as_the_wall_are_seen_by_their_colour(tmp_path, colour):
    film = film_of(tmp_path, as_bright_as_the_wall(GARMENTS, colour), colour=True)
    (walk,) = film.run().walks
    assert film.fit(walk) > 0.85
    assert walk.trouble == ""
    assert walk.quality > 0.8


def test_colour_counts_as_motion_but_not_in_the_published_stages(tmp_path):
    film = film_of(tmp_path, as_bright_as_the_wall(GARMENTS, (215, 90, 70)), colour=True)

    def motion(**options):
        frames = Pipeline(**options).frames(film.path)
        return np.median([np.count_nonzero(frame.motion) for frame in frames])

    body = np.median([np.bitwise_count(masks[0]).sum() for masks in film.masks])
    assert motion(published=True) < 0.4 * body
    assert motion() > 0.75 * body


def test_an_idle_scene_wakes_for_a_walker_as_bright_as_the_wall(tmp_path):
    look = as_bright_as_the_wall(GARMENTS, (215, 90, 70))
    scene = GreyWall(
        [walker(stops=[(-3.2, 0.0), 5.0, (3.2, 0.0), 3.0])], lamps=(), colour=True, looks=[look]
    )
    pictures = [take.picture for take in scene.film(15)]
    path = clips.write_video(tmp_path / "a.mp4", pictures, rate=15, options={"g": "30"})
    (walk,) = Pipeline().run(path).walks
    (in_full,) = Pipeline(fps=15).run(path).walks
    assert (walk.start, walk.end) == pytest.approx((in_full.start, in_full.end), abs=0.15)


def test_a_grey_picture_of_a_colourful_scene_is_not_all_motion(tmp_path):
    scene = Scene([walker()], colour=True, seed=3)
    film = Film.of(tmp_path / "a.mp4", scene, fps=15)
    cv2.imwrite(tmp_path / "empty.png", cv2.cvtColor(scene.backdrop(), cv2.COLOR_RGB2GRAY))
    (walk,) = film.run(background=tmp_path / "empty.png").walks
    assert film.fit(walk) > 0.85


def test_a_change_of_white_balance_is_no_motion(tmp_path):
    scene = Scene([walker()], colour=True).backdrop()
    pictures = [cv2.add(scene, (step, 0, -step, 0)) for step in range(0, 60, 2)]
    write_video(pictures, tmp_path / "a.mp4", fps=10)
    assert not any(frame.motion.any() for frame in Pipeline().frames(tmp_path / "a.mp4"))


def test_trousers_as_grey_as_the_wall_lower_the_quality_and_are_named(tmp_path):
    film = film_of(tmp_path, as_bright_as_the_wall([Material.TROUSERS]), colour=False)
    (walk,) = film.run().walks
    assert walk.trouble == "camouflage"
    assert walk.quality < 0.65


@pytest.mark.parametrize("weather", [Weather(), RAIN], ids=["snow", "rain"])
def test_a_lone_walker_in_bad_weather_is_one_person(tmp_path, weather):
    film = Film.of(tmp_path / "a.mp4", Scene([walker()], weather=weather), fps=15)
    (walk,) = film.run().walks
    assert (walk.trouble, walk.accompanied) == ("weather", False)
    assert film.fit(walk) > 0.82


def test_snow_alone_is_called_snow(tmp_path):
    outcome = Film.of(tmp_path / "a.mp4", Scene([], weather=Weather(), duration=3), fps=15).run()
    assert not outcome.walks
    assert {outcome.code, *(each.code for each in outcome.refusals)} == {"weather"}


@pytest.mark.parametrize(
    ("kind", "place"), [(Dog, {"ahead": 0.3, "aside": -0.4}), (Pram, {"ahead": 0.25})]
)
def test_a_companion_is_left_out_of_the_masks_and_named(tmp_path, kind, place):
    actor = walker(1)
    scene = Scene([actor, kind(actor.route, **place)], colour=True)
    film = Film.of(tmp_path / "a.mp4", scene, fps=15)
    (walk,) = film.run().walks
    assert (walk.trouble, walk.accompanied) == ("companion", False)
    assert film.overlaps(walk)[:, 0].mean() > 0.78


@pytest.mark.parametrize(("greys", "is_a_walk"), [(60, True), (16, False)])
def test_a_faint_patch_that_shrinks_in_one_place_is_no_walk(greys, is_a_walk):
    cycle = rendered_walk(0, facing=90).masks[:12]
    scene = np.full((300, 400), WALL, np.uint8)

    def frames():
        for number in range(36):
            mask = cycle[number % 12]
            left, top, width, height = cv2.boundingRect(mask)
            zoom = (63 - number / 4) / height
            box = Box(200 - zoom * width / 2, 150 - zoom * height / 2, zoom * width, zoom * height)
            body = Body(box, mask[top : top + height, left : left + width])
            frame = Frame(number / 11, Pyramid.of(scene), bodies=[body])
            frame.picture = Pyramid.of(scene - greys * (frame.body_mask() > 0).astype(np.uint8))
            frame.background = plain_background(Pyramid.of(scene))
            yield frame

    assert any(isinstance(each, Walk) for each in extract_walks(frames())) == is_a_walk
