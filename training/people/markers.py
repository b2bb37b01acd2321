"""New ways of walking, drawn from motion capture of real adults (Schreiber and Moissenet, 2019)."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator.skeleton import RIGHT, UP, rotation
from gaitpipe.stages.arrays import Floats

from .motion import (
    ARM,
    FOOT,
    HEAD,
    PITCH,
    SEGMENTS,
    THIGH,
    YAW,
    Motion,
    axes_along,
    euler_angles,
    fourier,
)

_GROUPS = np.searchsorted([THIGH, ARM], np.arange(len(SEGMENTS)), side="right")
"""The group of each segment: 0 for the trunk, 1 for a leg and 2 for an arm."""
_BRISKER = (0.14, 0.07)
"""The mean and spread of how much faster, in log speed, people cross a street than a laboratory."""
_BREADTH = 1.2
"""A few healthy volunteers in a laboratory differ less than people at large do."""
_DAILY = np.array([0.3, 0.22, 0.33])[_GROUPS, None, None]
"""How much one person's walks differ, as a share of how much people do. Legs are the steadiest."""

RecordedGait = Callable[[Motion, Generator, float, float], Motion]
"""Gives one walk's motion from the simulator's, at some pace and with some variation."""


class Recordings:
    def __init__(self, folder: Path) -> None:
        """`folder` holds PERSON/dynamic/*.trc: walks at the chosen pace (C4) and fast (C5)."""
        usual = []
        hurry = []
        for trials in sorted(folder.glob("*/dynamic")):
            chosen, chosen_speed = _trial(min(trials.glob("*_C4_*")))
            fast, fast_speed = _trial(min(trials.glob("*_C5_*")))
            usual.append(chosen)
            hurry.append((fast - chosen) / max(np.log(fast_speed / chosen_speed), 0.2))
        if not usual:
            raise SystemExit(f"{folder} holds no PERSON/dynamic/*.trc recordings")
        # Each person's series at the pace that they chose, and its change
        # for each unit of log speed.
        self._usual = np.stack(usual)
        self._hurry = np.stack(hurry)

    def someone(self, rng: Generator) -> RecordedGait:
        """A new person's gait, which varies about as the recorded people's do."""
        usual = self._usual.mean(axis=(0, 1)) + _BREADTH * _deviation(self._usual, rng)
        usual[:, ARM:, PITCH, 1:] *= np.exp(rng.normal(0, 0.2))
        hurry = self._hurry.mean(axis=(0, 1)) + 0.4 * _deviation(self._hurry, rng)
        usual += rng.normal(*_BRISKER) * hurry

        def on_a_walk(simulated: Motion, rng: Generator, pace: float, variation: float) -> Motion:
            today = variation * _DAILY * _deviation(self._usual, rng)
            series = usual + np.log(pace) * hurry + today
            # The markers don't tell the trunk's posture, or anything of the head.
            series[:, :HEAD, :, 0] = simulated.series[:, :HEAD, :, 0]
            series[:, HEAD] = simulated.series[:, HEAD]
            return Motion(series)

        return on_a_walk


def _deviation(series: Floats, rng: Generator) -> Floats:
    """A random difference from the mean, with about the covariance of the recorded people.

    So few people span few directions, so the trunk, legs and arms are drawn partly apart, and each
    term gets some noise of its own.
    """
    count = len(series)
    symmetric = series.mean(axis=1) - series.mean(axis=(0, 1))
    lopsided = (series[:, 0] - series[:, 1]) / 2
    # The deviation is a random mix of the people's, with a share of each person.
    common = rng.normal(size=(2, count, 1))
    by_group = rng.normal(size=(2, count, 3))
    shares = (0.5 * common + 0.75 * by_group)[..., _GROUPS, None, None] / np.sqrt(count)
    symmetric_shares, lopsided_shares = shares
    noise = 0.43 * rng.normal(0, symmetric.std(axis=0))
    both = (symmetric_shares * symmetric).sum(axis=0) + noise
    # Misplaced markers cause some of the recorded asymmetry.
    apart = 0.8 * (lopsided_shares * lopsided).sum(axis=0)
    return np.stack([both + apart, both - apart])


def _trial(path: Path) -> tuple[Floats, float]:
    """A recording's `Motion.series`, and its speed."""
    names = path.read_text().splitlines()[3].split()[2:]
    table = np.loadtxt(path, skiprows=6)
    times = table[:, 1]
    points = table[:, 2:].reshape(len(table), -1, 3)
    # The first four markers are the pelvis's.
    pelvis_travel = (points[-1] - points[0])[:4]
    ahead, _, aside = pelvis_travel.mean(axis=0)
    points = points @ rotation(UP, np.degrees(np.arctan2(-aside, ahead)))
    axes = _segments(dict(zip(names, points.swapaxes(0, 1), strict=True)))

    series = Motion.fitted(axes, _phase_of(axes, times)).series
    flat_on_the_ground = fourier(np.linspace(0.15, 0.3, 5)).mean(axis=0)
    series[:, FOOT, :YAW, 0] -= series[:, FOOT, :YAW] @ flat_on_the_ground
    return series, float(np.hypot(ahead, aside) / np.ptp(times))


def _phase_of(axes: dict[str, Floats], times: Floats) -> Floats:
    """The phase of the gait at each time, in cycles from a strike of the right heel."""
    legs = np.stack([axes[name] for name in ("thigh+1", "thigh-1", "shank+1", "shank-1")], axis=1)
    pitches = euler_angles(legs)[..., PITCH]

    def misfit(period: float) -> float:
        three_harmonics = fourier(times / period)[:, :7]
        _, residuals, _, _ = np.linalg.lstsq(three_harmonics, pitches)
        return float(residuals.sum())

    period = min(np.arange(0.7, 1.4, 0.004), key=misfit)
    # The right thigh leads the left by most shortly before its heel strikes.
    lead = pitches[:, 0] - pitches[:, 1]
    terms = np.linalg.lstsq(fourier(times / period), lead)[0]
    cosine, sine = terms[1:3]
    phase: Floats = times / period - np.arctan2(sine, cosine) / (2 * np.pi) - 0.04
    return phase


def _segments(markers: dict[str, Floats]) -> dict[str, Floats]:
    """Each bone's (n, 3, 3) axes, from (n, 3) markers in millimetres."""

    def between(*names: str) -> Floats:
        # Some recordings lack the markers on the inner knees and ankles.
        middle: Floats = np.mean([markers[name] for name in names if name in markers], axis=0)
        return middle

    front = between("L_IAS", "R_IAS")
    rear = between("L_IPS", "R_IPS")
    hips = markers["R_IAS"] - markers["L_IAS"]
    shoulders = markers["R_SAE"] - markers["L_SAE"]
    pelvis = axes_along(np.cross(hips, front - rear), hips)
    neck = between("CV7", "SJN")
    axes = {
        "pelvis": pelvis,
        "back": axes_along(neck - (front + rear) / 2, hips + shoulders),
        "chest": axes_along(neck - between("TV10", "SXS"), shoulders),
        "head": np.broadcast_to(np.eye(3), pelvis.shape),
    }
    depth, width = (np.linalg.norm(span, axis=1).mean() for span in (front - rear, hips))
    for side, prefix in ((1, "R_"), (-1, "L_")):
        # The hip's centre, by the regression of Harrington et al. (2007).
        hip_offset = (-0.24 * depth - 9.9, -0.3 * width - 10.9, side * (0.33 * width + 7.3))
        hip = front + pelvis @ hip_offset
        shoulder = markers[prefix + "SAE"] - (0, 45, 0)
        knee = between(prefix + "FLE", prefix + "FME")
        ankle = between(prefix + "FAL", prefix + "TAM")
        ball = between(prefix + "FM1", prefix + "FM5")
        elbow = between(prefix + "HLE", prefix + "HME")
        wrist = between(prefix + "RSP", prefix + "UHE")
        across = side * (markers[prefix + "FM5"] - markers[prefix + "FM1"])
        along = ball - markers[prefix + "FCC"]
        sole = np.cross(across, along)
        ups = {
            "thigh": hip - knee,
            "shank": knee - ankle,
            "arm": shoulder - elbow,
            "forearm": elbow - wrist,
        }
        axes |= {f"{name}{side:+}": axes_along(up, np.eye(3)[RIGHT]) for name, up in ups.items()}
        axes[f"foot{side:+}"] = axes_along(sole, np.cross(along, sole))
    return axes
