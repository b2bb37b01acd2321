"""Work out how the camera makes a walker lean, so that this can be undone and the posture kept.

A camera that is rolled turns the body and its path alike. One that looks down, above all through a
wide lens, makes upright lines spread from the picture's middle. A body then leans one way as it
enters, and the other way as it leaves. Angles are in degrees, and positive where the head lies to
the right of the feet.
"""

import numpy as np

from ..arrays import Floats, Gray
from ..silhouette import COLUMNS, LEGS, column_shares
from .cycle import trend
from .passes import SHORTEST_DISTANCE

LEGS_BELOW_MIDDLE = 0.34
"""Body heights from the body's centroid down to the legs'."""

# Each correction fades in between two angles. Under the first, level cameras give as much by
# chance, and a correction would only add noise.
ROLL_ONSET = (3, 5)
"""For the path's slope."""
SWEEP_ONSET = (9, 14)
"""For the change in lean from the first frame to the last."""
LEAN_ONSET = (6, 9)
"""For the lean that remains. Posture and a heavy bag come to less, since a body has to balance."""

POSTURE = 0.75
"""The share of the path's slope by which the lean may differ from it, if a roll causes both."""
STEEPEST = 35
"""No more than this is undone at a time."""


def maps_to_upright(
    silhouettes: Gray, phase: Floats, boxes: Floats, *, middle: float | None
) -> Floats | None:
    """Return (n, 2, 2) linear maps of (x, y) that stand each mask upright.

    Return None if the camera seems level.

    Args:
        silhouettes: (n, 64, 64), facing as they were filmed.
        phase: (n,) gait cycles.
        boxes: (n, 4) left, top, width and height of each mask.
        middle: The picture's middle column, in the boxes' pixels, if it is known.
    """
    lean = _steady_lean(silhouettes, phase)
    corners, sizes = np.hsplit(boxes, 2)
    x, y = (corners + sizes / 2).astype(np.float64).T
    x -= x.mean() if middle is None else middle
    height = np.median(sizes[:, 1])
    sweep = _fade_in(np.ptp(lean), SWEEP_ONSET)

    if np.ptp(x) > SHORTEST_DISTANCE * height > 0:
        # In the picture's middle the lens adds no lean, so what is seen there is posture and roll.
        _, lean_at_middle = np.polyfit(x, lean, 1)
        shear = sweep * (lean - lean_at_middle)
        roll = _roll(x, y, lean=float(np.mean(lean - shear)))
    else:
        # Without travel across the picture, the posture can't be told from the lens.
        shear = sweep * lean
        roll = 0
    remainder = np.mean(lean - shear) - roll
    shear += remainder * _fade_in(remainder, LEAN_ONSET)
    return _undoing(roll, shear) if roll or shear.any() else None


def _roll(x: Floats, y: Floats, *, lean: float) -> float:
    """Return the camera's roll: the path's slope, if the body leans with it.

    On a hill, or below a high camera, the path slopes too, but the body stays upright.
    """
    gradient, _ = np.polyfit(x, y, 1)
    slope = float(np.degrees(np.arctan(gradient)))
    leans_with_path = abs(lean - slope) < POSTURE * abs(slope)
    return slope * _fade_in(slope, ROLL_ONSET) if leans_with_path else 0


def _steady_lean(silhouettes: Gray, phase: Floats) -> Floats:
    """Return (n,): the angle from the legs up to the body's centroid, without each step's swing.

    Over a cycle a walker's weight lies above their legs, however they hold their back and head.
    """
    offsets = (column_shares(silhouettes) - column_shares(silhouettes[:, LEGS])) @ COLUMNS
    angles = np.degrees(np.arctan(offsets / LEGS_BELOW_MIDDLE))
    mean, change = trend(phase, angles[:, None])
    lean: Floats = mean + change * (phase - phase.mean())
    return lean


def _fade_in(angle: float, onset: tuple[int, int]) -> float:
    """Return a correction's weight, which rises from 0 to 1 between the two angles of `onset`."""
    return float(np.interp(abs(angle), onset, (0, 1)))


def _undoing(roll: float, shear: Floats) -> Floats:
    """Return (n, 2, 2) maps that turn back by `roll`, and then undo each frame's `shear`."""
    turn = np.radians(np.clip(roll, -STEEPEST, STEEPEST))
    unroll = [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    unshear = np.tile(np.eye(2), (len(shear), 1, 1))
    unshear[:, 0, 1] = np.tan(np.radians(np.clip(shear, -STEEPEST, STEEPEST)))
    maps: Floats = unshear @ unroll
    return maps
