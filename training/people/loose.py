"""What hangs from a walker and swings: coats, hoods, scarves and bags. They fit either kind of body."""

import numpy as np
from numpy.random import Generator

from gaitpipe.simulator import Outfit, Person
from gaitpipe.simulator.figure import POINTS_A_PIECE
from gaitpipe.simulator.skeleton import FORWARD, RIGHT, UP, Bone, rotation
from gaitpipe.stages.arrays import Floats

_AROUND = np.linspace(0, 2 * np.pi, POINTS_A_PIECE // 3, endpoint=False)
_CIRCLE = np.stack([np.cos(_AROUND), 0 * _AROUND, np.sin(_AROUND)], axis=1)
_PADDED = 0.012
"""A top with more slack than this is a jacket."""
_FITTED = 0.03
"""A coat with less flare than this follows the hips."""


def loose_pieces(
    person: Person, outfit: Outfit, bones: dict[str, Bone], phase: Floats, rng: Generator
) -> Floats:
    """(n, pieces, points, 3): convex pieces, as a `Figure` gives."""
    things = _Things(person, outfit, bones, phase, rng)
    if outfit.top_slack > _PADDED or outfit.hem > 0.06:
        things.coat()
    if outfit.hood:
        things.hood()
    if outfit.collar > 0.02:
        things.scarf()
    if outfit.bag:
        {"backpack": things.backpack, "shoulder": things.shoulder_bag, "hand": things.handbag}[outfit.bag]()
    return np.array(things.pieces).reshape(-1, len(phase), POINTS_A_PIECE, 3).swapaxes(0, 1)


def _ring(bone: Bone, depth: float, width: float, x: float = 0, y: float = 0, z: float = 0) -> Floats:
    ring: Floats = (_CIRCLE * (depth, 0, width) + (x, y, z)) @ bone.axes.swapaxes(1, 2) + bone.origin[:, None]
    return ring


class _Things:
    def __init__(
        self, person: Person, outfit: Outfit, bones: dict[str, Bone], phase: Floats, rng: Generator
    ) -> None:
        self.pieces: list[Floats] = []
        self._person, self._outfit, self._bones, self._phase, self._rng = person, outfit, bones, phase, rng
        self._cut = np.random.default_rng(outfit.folds)
        self._shoulders = Bone((bones["arm+1"].origin + bones["arm-1"].origin) / 2, bones["chest"].axes)

    def _span(self, *rings: Floats) -> None:
        self.pieces.append(np.concatenate(rings, axis=1))

    def _swing(self, degrees: float) -> Floats:
        """An angle that beats with the step and the cycle, and is never quite regular."""
        beats = 2 * np.pi * (np.outer(self._phase, (1, 2)) + self._rng.random(2))
        flutter = self._rng.normal(0, 0.35, len(beats))
        angles: Floats = degrees * (np.sin(beats) @ self._rng.random(2) + flutter)
        return angles

    def _hanging(self, point: Floats, *, trail: float, swing: float) -> Bone:
        pitch, roll = self._swing(swing) - trail, self._swing(swing / 2)
        return Bone(point, rotation(RIGHT, pitch) @ rotation(FORWARD, roll))

    def coat(self) -> None:
        p, o, bones, cut = self._person, self._outfit, self._bones, self._cut
        slack, back = o.top_slack * cut.uniform(0.5, 1), cut.uniform(-0.006, 0.01)
        chest = _ring(bones["chest"], p.chest_depth + slack, p.shoulder_width - 0.012 + slack, x=0.006)
        yoke = _ring(self._shoulders, 0.6 * p.chest_depth + slack, p.shoulder_width + slack / 2, x=-0.004)
        collar = _ring(self._shoulders, p.neck_girth + o.collar / 2, p.neck_girth + 0.008, y=0.04 + o.collar)
        wide = max(o.flare - _FITTED, 0)  # a wide coat falls straight from the chest
        depth, width = p.hip_depth + slack + 0.6 * wide, p.hip_width + slack + 0.5 * wide
        hips = _ring(bones["pelvis"], depth, width, x=0.6 * wide - back, y=max(-o.hem, 0.02))
        self._span(collar, yoke, chest)
        self._span(chest, hips, hips)

        is_open = cut.random() < 0.4 if self._rng.random() < 0.8 else self._rng.random() < 0.4
        drop, wind = max(o.hem, 0), self._rng.exponential(6 if is_open else 2)
        girth = p.thigh_girth + slack * cut.uniform(0.3, 1) + 0.5 * wide
        hems = [_ring(bones[f"thigh{side:+}"], girth, girth, y=-min(drop, 0.26)) for side in (1, -1)]
        if drop > 0.03:
            below_the_knee = max(drop - 0.26, 0) * np.eye(3)[UP]
            self._span(hips, hems[0] - below_the_knee, hems[1] - below_the_knee)
        for side in (1, -1):
            # The skirts hang from the waist, trail in the air, and are kicked by the legs.
            waist = bones["back"].at(-0.01, 0.1, side * 0.4 * p.hip_width)
            skirt = self._hanging(waist, trail=min(wind, 20), swing=2 + min(wind, 12) * 0.7)
            depth, width = (
                0.8 * p.hip_depth + slack + min(o.flare, _FITTED) * drop * 4,
                0.6 * p.hip_width + slack,
            )
            hem = _ring(skirt, depth, width, y=-0.1 - o.hem, z=side * is_open * o.flare)
            self._span(_ring(skirt, 0.7 * p.waist_depth, 0.5 * p.waist_width, y=0.05), hem, hem)

    def hood(self) -> None:
        size, behind = self._outfit.hood, -0.5 * self._person.chest_depth - self._outfit.hood / 2
        rings = (
            (0.7 * size, 0.04, behind + 0.01, 0.07),
            (size + 0.01, 0.06, behind, 0.035),
            (0.02, 0.04, behind, -0.04),
        )
        self._span(*(_ring(self._shoulders, *ring) for ring in rings))

    def scarf(self) -> None:
        self._span(*(_ring(self._shoulders, 0.05, 0.05, x=0.008, y=y) for y in (0.03, 0.05, 0.07)))
        ahead = self._cut.choice([-1, 1])
        end = self._hanging(self._shoulders.at(ahead * 0.055, 0.02), trail=-ahead * 12, swing=8)
        self._span(*(_ring(end, 0.012, 0.03, y=y) for y in (0, -0.1, -self._cut.uniform(0.1, 0.3))))

    def backpack(self) -> None:
        size, rng = self._outfit.bag_size, self._rng
        depth, length = 0.05 * size * rng.uniform(0.7, 1.1), 0.21 * size**0.7
        strap = self._shoulders.at(
            -self._person.chest_depth - 0.2 * depth, 0.03 * self._outfit.bag_shift - 0.01
        )
        pack = self._hanging(strap, trail=rng.uniform(2, 14), swing=2)
        rings = ((0.6, 0.06, 0), (rng.uniform(0.8, 1.2), 0.085, 0.4), (rng.uniform(0.6, 1.1), 0.085, 1))
        self._span(*(_ring(pack, a * depth, width, -0.4 * a * depth, -y * length) for a, width, y in rings))

    def shoulder_bag(self) -> None:
        o = self._outfit
        strap = self._shoulders.at(z=o.bag_side * self._rng.uniform(0.04, 0.13))
        self._bag(
            self._hanging(strap, trail=4 + 14 * o.bag_shift, swing=3), drop=self._rng.uniform(0.14, 0.32)
        )

    def handbag(self) -> None:
        grip = self._bones[f"forearm{self._outfit.bag_side:+}"].at(y=-0.47 * self._person.arm_length - 0.05)
        self._bag(self._hanging(grip, trail=0, swing=9), drop=self._rng.uniform(0, 0.07))

    def _bag(self, strap: Bone, *, drop: float) -> None:
        size, rng = self._outfit.bag_size, self._rng
        length, height, width = size * rng.uniform((0.06, 0.1, 0.02), (0.11, 0.18, 0.045))
        levels = ((rng.uniform(0.5, 1), 0), (1, 0.5), (rng.uniform(0.8, 1), 1))
        self._span(*(_ring(strap, share * length, width, y=-drop - y * height) for share, y in levels))
