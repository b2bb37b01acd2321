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
_THIGH = 0.26
"""About the length of a thigh."""


class LooseThings:
    """An outfit's loose parts, as `rings` like those of a `Figure`.

    Whatever swings adds a bone of its own to `bones`. Lengths are in shares of stature.
    """

    def __init__(
        self, person: Person, outfit: Outfit, bones: dict[str, Bone], phase: Floats, rng: Generator
    ) -> None:
        self.rings: list[Ring] = []
        self._person = person
        self._outfit = outfit
        self._bones = bones
        self._phase = phase
        self._rng = rng
        # The outfit seeds the cut of its garments, which is then the same on every walk.
        self._cut = np.random.default_rng(outfit.folds)
        between_the_arms = (bones["arm+1"].origin + bones["arm-1"].origin) / 2
        bones["shoulders"] = Bone(between_the_arms, bones["chest"].axes)
        if outfit.top_slack > _PADDED or outfit.hem > 0.06:
            self._coat()
        if outfit.hood:
            self._hood()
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
        """Add a bone at `point` that trails and swings by about so many degrees."""
        pitch = self._swing(swing) - trail
        roll = self._swing(swing / 2)
        self._bones[name] = Bone(point, rotation(RIGHT, pitch) @ rotation(FORWARD, roll))

    def _coat(self) -> None:
        person = self._person
        outfit = self._outfit
        slack = outfit.top_slack * self._cut.uniform(0.5, 1)
        back = self._cut.uniform(-0.006, 0.01)
        # A wide coat falls straight from the chest.
        wide = max(outfit.flare - _FITTED, 0)

        collar_depth = person.neck_girth + outfit.collar / 2
        collar = Ring("shoulders", 0.04 + outfit.collar, collar_depth, person.neck_girth + 0.008)
        yoke_depth = 0.6 * person.chest_depth + slack
        yoke = Ring("shoulders", 0, yoke_depth, person.shoulder_width + slack / 2, x=-0.004)
        chest_width = person.shoulder_width - 0.012 + slack
        chest = Ring("chest", 0, person.chest_depth + slack, chest_width, x=0.006)
        hip_depth = person.hip_depth + slack + 0.6 * wide
        hip_width = person.hip_width + slack + 0.5 * wide
        hips = Ring("pelvis", max(-outfit.hem, 0.02), hip_depth, hip_width, x=0.6 * wide - back)
        # Each three rings make one convex piece.
        self.rings += [collar, yoke, chest]
        self.rings += [chest, hips, hips]
        self._skirts(hips, slack, wide)

    def _skirts(self, hips: Ring, slack: float, wide: float) -> None:
        """The part of a coat below the waist."""
        person = self._person
        outfit = self._outfit
        bones = self._bones
        # People mostly wear a coat as they usually do, open or closed.
        chooser = self._cut if self._rng.random() < 0.8 else self._rng
        is_open = chooser.random() < 0.4
        drop = max(outfit.hem, 0)
        wind = self._rng.exponential(6 if is_open else 2)
        girth = person.thigh_girth + slack * self._cut.uniform(0.3, 1) + 0.5 * wide
        if drop > 0.03:
            hems = [Ring(f"hem{side:+}", -min(drop, _THIGH), girth, girth) for side in (1, -1)]
            self.rings += [hips, *hems]

        depth = 0.8 * person.hip_depth + slack + min(outfit.flare, _FITTED) * drop * 4
        width = 0.6 * person.hip_width + slack
        opening = outfit.flare if is_open else 0
        for side in (1, -1):
            # The hem follows the thigh, and falls straight below the knee.
            thigh = bones[f"thigh{side:+}"]
            below_the_knee = max(drop - _THIGH, 0) * np.eye(3)[UP]
            bones[f"hem{side:+}"] = Bone(thigh.origin - below_the_knee, thigh.axes)
            # The skirts hang from the waist, trail in the air, and are kicked by the legs.
            skirt = f"skirt{side:+}"
            waist = bones["back"].at(-0.01, 0.1, side * 0.4 * person.hip_width)
            self._hang(skirt, waist, trail=min(wind, 20), swing=2 + min(wind, 12) * 0.7)
            top = Ring(skirt, 0.05, 0.7 * person.waist_depth, 0.5 * person.waist_width)
            hem = Ring(skirt, -0.1 - outfit.hem, depth, width, z=side * opening)
            self.rings += [top, hem, hem]

    def _hood(self) -> None:
        size = self._outfit.hood
        behind = -0.5 * self._person.chest_depth - size / 2
        self.rings += [
            Ring("shoulders", 0.07, 0.7 * size, 0.04, x=behind + 0.01),
            Ring("shoulders", 0.035, size + 0.01, 0.06, x=behind),
            Ring("shoulders", -0.04, 0.02, 0.04, x=behind),
        ]

    def _scarf(self) -> None:
        self.rings += [Ring("shoulders", y, 0.05, 0.05, x=0.008) for y in (0.03, 0.05, 0.07)]
        ahead = self._cut.choice([-1, 1])
        knot = self._bones["shoulders"].at(ahead * 0.055, 0.02)
        self._hang("scarf", knot, trail=-ahead * 12, swing=8)
        length = self._cut.uniform(0.1, 0.3)
        self.rings += [Ring("scarf", y, 0.012, 0.03) for y in (0, -0.1, -length)]

    def _backpack(self) -> None:
        outfit = self._outfit
        rng = self._rng
        depth = 0.05 * outfit.bag_size * rng.uniform(0.7, 1.1)
        length = 0.21 * outfit.bag_size**0.7
        behind = -self._person.chest_depth - 0.2 * depth
        strap = self._bones["shoulders"].at(behind, 0.03 * outfit.bag_shift - 0.01)
        self._hang("bag", strap, trail=rng.uniform(2, 14), swing=2)

        def ring(down: float, *, bulge: float, width: float) -> Ring:
            return Ring("bag", -down * length, bulge * depth, width, x=-0.4 * bulge * depth)

        self.rings += [
            ring(0, bulge=0.6, width=0.06),
            ring(0.4, bulge=rng.uniform(0.8, 1.2), width=0.085),
            ring(1, bulge=rng.uniform(0.6, 1.1), width=0.085),
        ]

    def _carried_bag(self) -> None:
        outfit = self._outfit
        rng = self._rng
        if outfit.bag == "shoulder":
            strap = self._bones["shoulders"].at(z=outfit.bag_side * rng.uniform(0.04, 0.13))
            self._hang("bag", strap, trail=4 + 14 * outfit.bag_shift, swing=3)
            drop = rng.uniform(0.14, 0.32)
        else:
            forearm = self._bones[f"forearm{outfit.bag_side:+}"]
            grip = forearm.at(y=-0.47 * self._person.arm_length - 0.05)
            self._hang("bag", grip, trail=0, swing=9)
            drop = rng.uniform(0, 0.07)
        usual_size = rng.uniform((0.06, 0.1, 0.02), (0.11, 0.18, 0.045))
        length, height, width = outfit.bag_size * usual_size
        self.rings += [
            Ring("bag", -drop, rng.uniform(0.5, 1) * length, width),
            Ring("bag", -drop - 0.5 * height, length, width),
            Ring("bag", -drop - height, rng.uniform(0.8, 1) * length, width),
        ]
