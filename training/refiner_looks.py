"""The greys and colours of what the refiner's crops show, with the hard cases made common."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator.colours import dress_tints
from gaitpipe.simulator.drawing import Look
from gaitpipe.simulator.figure import Material
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.preprocess.grayscale import to_gray


def random_look(rng: Generator, scene: Gray) -> Look:
    """The tones of an actor's materials, with tints if the scene is in colour."""
    if scene.ndim == 2:
        return _grey_look(rng, scene)
    look = _grey_look(rng, to_gray(scene))
    if rng.random() < 0.25:  # clothes that only their colour sets apart from the scene
        blend_in(rng, look, [Material.TOP, Material.SLEEVE, Material.TROUSERS], scene)
        return replace(look, tints=dress_tints(rng))
    return replace(look, tints=dress_tints(rng, vividness=rng.choice([0.05, 0.2, 0.5])))


def _behind(scene: Gray) -> Floats:
    """The grey of the scene behind each material."""
    behind = np.full(len(Material), scene[: len(scene) // 2].mean())
    behind[[Material.TROUSERS, Material.SHOES]] = scene[len(scene) * 2 // 3 :].mean()
    return behind


def blend_in(rng: Generator, look: Look, garments: list[Material], scene: Gray) -> None:
    """Make these garments as bright as what is behind them."""
    look.tones[garments] = _behind(to_gray(scene))[garments] * rng.normal(1.03, 0.05)
    look.weaves[garments] *= rng.random()


def _grey_look(rng: Generator, scene: Gray) -> Look:
    """Clothes are often black, and often as grey as what is behind them."""
    count = len(Material)
    if rng.random() < 0.16:
        return _in_one_dark_tone(rng, scene)
    behind = _behind(scene)
    dark = rng.uniform(5, 60, count)
    any_grey = rng.uniform(10, 255, count)
    like_the_scene = behind + rng.normal(0, 16, count)
    choices = rng.choice(3, count, p=[0.36, 0.36, 0.28])
    tones = np.choose(choices, [dark, any_grey, like_the_scene]).clip(3, 270)
    if rng.random() < 0.6:
        tones[Material.SKIN] = rng.uniform(40, 230)
    else:
        tones[Material.SKIN] = behind[0] + rng.normal(0, 20)
    on_the_arms = Material.TOP if rng.random() < 0.85 else Material.SKIN
    tones[Material.SLEEVE] = tones[on_the_arms] * rng.normal(1, 0.08)
    look = Look.random(rng, tones=tones)
    return _in_sunshine(rng, look) if rng.random() < 0.25 else look


def _in_sunshine(rng: Generator, look: Look) -> Look:
    """One side is bright and the other in shade, with hard folds between them."""
    across = np.linspace(-1, 1, look.cloth.shape[1]) * rng.choice([-1, 1])
    light = np.tanh(rng.uniform(2, 8) * across + look.cloth).astype(np.float32)
    return replace(look, cloth=light, weaves=look.tones * rng.uniform(0.1, 0.45))


def _in_one_dark_tone(rng: Generator, scene: Gray) -> Look:
    """Without such people, a flat dark figure would always be a shadow."""
    tone = scene.mean() * rng.uniform(0.1, 0.6)
    unevenness = rng.uniform(0, 0.15)
    tones = tone * rng.normal(1, unevenness, len(Material))
    tones[Material.SKIN] *= rng.choice([1, rng.uniform(1, 2.5)])
    look = Look.random(rng, tones=tones)
    return replace(look, weaves=look.weaves * rng.uniform(0, 0.6), rounding=rng.uniform(-0.2, 0.2))
