"""What hangs from a walker of either kind of body, and swings: coats, hoods, scarves and bags."""

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.figure import Ring
from gaitpipe.simulator.skeleton import FORWARD, RIGHT, UP, Bone, rotation
from gaitpipe.stages.arrays import Floats

_PADDED = 0.012
"""A top with more slack than this is a jacket."""
_FITTED = 0.03
"""A coat with less flare than this follows the hips."""


class LooseThings:
    """Their `rings` are like a `Figure`'s. What swings adds a bone of its own to `bones`."""

    def __init__(
        self, person: Person, outfit: Outfit, bones: dict[str, Bone], phase: Floats, rng: Generator
    ) -> None:
        self.rings: list[Ring] = []
        self._person = person
        self._outfit = outfit
        self._bones = bones
        self._phase = phase
        self._rng = rng
        self._cut = np.random.default_rng(outfit.folds)
        bones["shoulders"] = Bone(
            (bones["arm+1"].origin + bones["arm-1"].origin) / 2, bones["chest"].axes
        )
        if outfit.top_slack > _PADDED or outfit.hem > 0.06:
            self._coat()
        size = outfit.hood
        if size:
            behind = -0.5 * person.chest_depth - size / 2
            self.rings += [
                Ring("shoulders", 0.07, 0.7 * size, 0.04, behind + 0.01),
                Ring("shoulders", 0.035, size + 0.01, 0.06, behind),
                Ring("shoulders", -0.04, 0.02, 0.04, behind),
            ]
        if outfit.collar > 0.02:
            self._scarf()
        if outfit.bag == "backpack":
            self._backpack()
        elif outfit.bag:
            self._carried_bag()

    def _swing(self, degrees: float) -> Floats:
        """An angle that beats with the step and the cycle, and is never quite regular."""
        beats = 2 * np.pi * (np.outer(self._phase, (1, 2)) + self._rng.random(2))
        flutter = self._rng.normal(0, 0.35, len(beats))
        angles: Floats = degrees * (np.sin(beats) @ self._rng.random(2) + flutter)
        return angles

    def _hang(self, name: str, point: Floats, *, trail: float, swing: float) -> None:
        pitch = self._swing(swing) - trail
        roll = self._swing(swing / 2)
        self._bones[name] = Bone(point, rotation(RIGHT, pitch) @ rotation(FORWARD, roll))

    def _coat(self) -> None:
        p = self._person
        o = self._outfit
        bones = self._bones
        cut = self._cut
        slack = o.top_slack * cut.uniform(0.5, 1)
        back = cut.uniform(-0.006, 0.01)
        chest = Ring("chest", 0, p.chest_depth + slack, p.shoulder_width - 0.012 + slack, x=0.006)
        yoke = Ring(
            "shoulders", 0, 0.6 * p.chest_depth + slack, p.shoulder_width + slack / 2, x=-0.004
        )
        collar = Ring(
            "shoulders", 0.04 + o.collar, p.neck_girth + o.collar / 2, p.neck_girth + 0.008
        )
        wide = max(o.flare - _FITTED, 0)  # a wide coat falls straight from the chest
        depth = p.hip_depth + slack + 0.6 * wide
        width = p.hip_width + slack + 0.5 * wide
        hips = Ring("pelvis", max(-o.hem, 0.02), depth, width, x=0.6 * wide - back)
        self.rings += collar, yoke, chest, chest, hips, hips

        is_open = cut.random() < 0.4 if self._rng.random() < 0.8 else self._rng.random() < 0.4
        drop = max(o.hem, 0)
        wind = self._rng.exponential(6 if is_open else 2)
        girth = p.thigh_girth + slack * cut.uniform(0.3, 1) + 0.5 * wide
        if drop > 0.03:
            self.rings += (
                hips,
                *(Ring(f"hem{side:+}", -min(drop, 0.26), girth, girth) for side in (1, -1)),
            )
        depth = 0.8 * p.hip_depth + slack + min(o.flare, _FITTED) * drop * 4
        width = 0.6 * p.hip_width + slack
        for side in (1, -1):
            # The hem follows the thigh, and falls straight below the knee.
            thigh = bones[f"thigh{side:+}"]
            skirt = f"skirt{side:+}"
            bones[f"hem{side:+}"] = Bone(
                thigh.origin - max(drop - 0.26, 0) * np.eye(3)[UP], thigh.axes
            )
            # The skirts hang from the waist, trail in the air, and are kicked by the legs.
            waist = bones["back"].at(-0.01, 0.1, side * 0.4 * p.hip_width)
            self._hang(skirt, waist, trail=min(wind, 20), swing=2 + min(wind, 12) * 0.7)
            hem = Ring(skirt, -0.1 - o.hem, depth, width, z=side * is_open * o.flare)
            self.rings += Ring(skirt, 0.05, 0.7 * p.waist_depth, 0.5 * p.waist_width), hem, hem

    def _scarf(self) -> None:
        self.rings += [Ring("shoulders", y, 0.05, 0.05, x=0.008) for y in (0.03, 0.05, 0.07)]
        ahead = self._cut.choice([-1, 1])
        self._hang(
            "scarf", self._bones["shoulders"].at(ahead * 0.055, 0.02), trail=-ahead * 12, swing=8
        )
        self.rings += [
            Ring("scarf", y, 0.012, 0.03) for y in (0, -0.1, -self._cut.uniform(0.1, 0.3))
        ]

    def _backpack(self) -> None:
        p = self._person
        o = self._outfit
        rng = self._rng
        depth = 0.05 * o.bag_size * rng.uniform(0.7, 1.1)
        length = 0.21 * o.bag_size**0.7
        strap = self._bones["shoulders"].at(-p.chest_depth - 0.2 * depth, 0.03 * o.bag_shift - 0.01)
        self._hang("bag", strap, trail=rng.uniform(2, 14), swing=2)
        levels = (
            (0.6, 0.06, 0),
            (rng.uniform(0.8, 1.2), 0.085, 0.4),
            (rng.uniform(0.6, 1.1), 0.085, 1),
        )
        self.rings += [
            Ring("bag", -y * length, a * depth, width, -0.4 * a * depth) for a, width, y in levels
        ]

    def _carried_bag(self) -> None:
        o, rng = self._outfit, self._rng
        if o.bag == "shoulder":
            strap = self._bones["shoulders"].at(z=o.bag_side * rng.uniform(0.04, 0.13))
            self._hang("bag", strap, trail=4 + 14 * o.bag_shift, swing=3)
        else:
            grip = self._bones[f"forearm{o.bag_side:+}"].at(
                y=-0.47 * self._person.arm_length - 0.05
            )
            self._hang("bag", grip, trail=0, swing=9)
        drop = rng.uniform(0.14, 0.32) if o.bag == "shoulder" else rng.uniform(0, 0.07)
        length, height, width = o.bag_size * rng.uniform((0.06, 0.1, 0.02), (0.11, 0.18, 0.045))
        levels = ((rng.uniform(0.5, 1), 0), (1, 0.5), (rng.uniform(0.8, 1), 1))
        self.rings += [
            Ring("bag", -drop - y * height, share * length, width) for share, y in levels
        ]
