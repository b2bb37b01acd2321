"""What the weather, a camera and a codec do to the refiner's crops."""

import cv2
import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Weather
from gaitpipe.simulator.scenery import mottle
from gaitpipe.stages.arrays import Floats, Gray
from gaitpipe.stages.chroma import NEUTRAL


def through_a_camera(rng: Generator, picture: Gray, background: Gray) -> list[Gray]:
    """Y, Cb and Cr of a frame and then of its median background, from pictures in grey or RGB."""
    height, width = picture.shape[:2]
    if rng.random() < 0.3:
        picture = _with_motion_blur(rng, picture, background)
    if rng.random() < 0.13:
        picture = _weather(rng, height).over(picture, rng)
    if rng.random() < 0.07:
        _draw_motion_box(rng, picture)
    # The camera has moved a little since the background was taken.
    jitter = rng.normal(0, (0.003, 0.003, 0.5), (2, 3))
    drift = np.eye(2, 3) + jitter * rng.choice([0.1, 0.5, 1, 2.2])
    background = cv2.warpAffine(background, drift, (width, height), borderMode=cv2.BORDER_REFLECT)

    if picture.ndim == 2:
        frame, median = _lumas(rng, picture, background)
        neutral = np.full_like(picture, NEUTRAL)
        return [frame, neutral, neutral, median, neutral, neutral]
    seen = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
    behind = cv2.cvtColor(background, cv2.COLOR_RGB2YCrCb)
    frame, median = _lumas(rng, seen[..., 0], behind[..., 0])
    chroma, median_chroma = _chromas(rng, seen[..., [2, 1]], behind[..., [2, 1]])
    return [frame, *cv2.split(chroma), median, *cv2.split(median_chroma)]


def _draw_motion_box(rng: Generator, picture: Gray) -> None:
    """Draw the box that some recorders put around whatever moves."""
    height, width = picture.shape[:2]
    corners = rng.random((2, 2)) * (0.4, 0.2) + [(0, -0.05), (0.6, 0.85)]
    top_left, bottom_right = (corners * (width, height)).astype(int).tolist()
    colour = rng.choice([0, 255], 3).tolist()
    cv2.rectangle(picture, top_left, bottom_right, colour, thickness=1 + height // 150)


def _with_motion_blur(rng: Generator, picture: Gray, background: Gray) -> Gray:
    """A slow shutter, as at dusk, smears the walker most."""
    longest = len(picture) // (100 if rng.random() < 0.85 else 30)
    length = 3 + 2 * int(rng.integers(1 + longest))
    change = cv2.blur(picture.astype(np.float32) - background, (length, 1))
    return _rounded(background + change)


def _weather(rng: Generator, height: int) -> Weather:
    """Rain or snow, for a picture that is `height` pixels tall."""
    angle = rng.normal(0, 0.4)
    way = height * np.array([np.sin(angle), np.cos(angle)])
    tone = rng.uniform(190, 255)
    is_rain = rng.random() < 0.35
    if is_rain:
        fall = way * rng.uniform(0.15, 0.7)
        thickness = height / 70
        flakes = int(rng.integers(8, 60))
        opacity = rng.uniform(0.3, 0.9)
    else:
        fall = way * rng.uniform(0, 0.2)
        thickness = height * rng.uniform(0.02, 0.09)
        flakes = int(rng.integers(3, 45))
        opacity = rng.uniform(0.6, 1)
    return Weather(flakes, thickness, tuple(fall), opacity, tone)


def _lumas(rng: Generator, picture: Gray, background: Gray) -> list[Gray]:
    """The greys of the frame and of its background: blurred, sharpened, noisy and compressed."""
    frame = picture.astype(np.float32)
    median = background.astype(np.float32)
    if rng.random() < 0.35:
        median = cv2.GaussianBlur(median, (0, 0), rng.uniform(0.4, 1.2))
    flicker = rng.exponential(0.015) * mottle(rng, picture.shape[::-1], roughness=0.4)
    frame *= 1 + flicker + rng.normal(0, 0.025)

    blur = rng.uniform(0.3, 0.95)
    halo = rng.uniform(0, 1.3)
    if rng.random() >= 0.5:
        halo = 0
    noise = np.exp(rng.uniform(-0.7, 1.9))
    exposure = rng.uniform(1, 1.4) if rng.random() < 0.15 else 1
    quality = int(rng.uniform(25, 100)) if rng.random() < 0.7 else 100
    # A median of many frames keeps only a share of their noise and of their compression.
    median_share = rng.uniform(0.2, 0.8)
    shots = []
    for shot, share in ((frame, 1), (median, median_share)):
        shot = cv2.GaussianBlur(shot * exposure, (0, 0), blur)
        shot += halo * (shot - cv2.GaussianBlur(shot, (0, 0), 1.4, sigmaY=0.9))
        shot += share * noise * rng.standard_normal(shot.shape, np.float32)
        shots.append(_compressed(_rounded(shot), 100 - share * (100 - quality)))
    return shots


def _chromas(rng: Generator, picture: Gray, background: Gray) -> list[Gray]:
    """Codecs halve the chroma's resolution, and let it bleed, blotch and trail behind a walker."""
    height, width = picture.shape[:2]
    half = width // 2, height // 2
    frame = cv2.resize(picture, half, interpolation=cv2.INTER_AREA) - np.float32(NEUTRAL)
    median = cv2.resize(background, half, interpolation=cv2.INTER_AREA) - np.float32(NEUTRAL)
    if rng.random() < 0.25:
        trail = np.roll(frame - median, round(rng.normal(0, width / 20)), axis=1)
        frame += rng.uniform(0, 0.25) * cv2.GaussianBlur(trail, (0, 0), 1.5)
    if rng.random() < 0.3:
        median = cv2.GaussianBlur(median, (0, 0), rng.uniform(0.4, 1.5))
    blotches = np.dstack([mottle(rng, half, roughness=rng.uniform(0.5, 1.1)) for _ in range(2)])
    white_balance = rng.normal(0, rng.choice([0.5, 0.5, 2.5]), 2)
    frame += rng.exponential(0.9) * blotches + white_balance

    blur = rng.uniform(0.2, rng.choice([0.7, 1.6]))
    noise = np.exp(rng.uniform(-1.5, 1.2))
    saturation = rng.uniform(0.5, 1.1)
    quality = rng.uniform(20, 100)
    # A median of many frames keeps only a share of their noise and of their compression.
    median_share = rng.uniform(0.2, 0.8)
    shots = []
    for shot, share in ((frame, 1), (median, median_share)):
        shot = NEUTRAL + saturation * cv2.GaussianBlur(shot, (0, 0), blur)
        shot += share * noise * rng.standard_normal(shot.shape, np.float32)
        level = 100 - share * (100 - quality)
        planes = [_compressed(plane, level) for plane in cv2.split(_rounded(shot))]
        shots.append(cv2.resize(cv2.merge(planes), (width, height)))
    return shots


def _compressed(plane: Gray, quality: float) -> Gray:
    _, packed = cv2.imencode(".jpg", plane, [cv2.IMWRITE_JPEG_QUALITY, round(quality)])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))


def _rounded(picture: Floats) -> Gray:
    rounded: Gray = np.clip(picture + 0.5, 0, 255).astype(np.uint8)
    return rounded
