"""What a synthetic walker wears and carries. None of it is identity."""

from dataclasses import dataclass
from typing import Literal, Self

from numpy.random import Generator

Bag = Literal["backpack", "shoulder", "hand"]
Hat = Literal["cap", "beanie"]


@dataclass(frozen=True)
class Outfit:
    """Lengths are fractions of stature."""

    top_slack: float = 0.006
    drape: float = 0.5
    """From 0, where the top follows the waist, to 1, where it hangs straight from the chest."""
    hem: float = 0.02
    """How far below the hips the top, coat or skirt ends."""
    flare: float = 0.0
    trouser_slack: float = 0.009
    trouser_cuff: float = 0.033
    collar: float = 0.0
    hood: float = 0.0
    shoe_bulk: float = 0.004
    hat: Hat | None = None
    bag: Bag | None = None
    bag_size: float = 1.0
    bag_side: int = 1
    bag_shift: float = 0.0
    hands_in_pockets: bool = False
    folds: int = 0
    """Seeds the small bulges that no two garments share."""

    @classmethod
    def random(cls, rng: Generator, *, bag_chance: float = 0.2) -> Self:
        coat = rng.random() < 0.22
        warm = coat or rng.random() < 0.55
        hats: list[Hat] = ["cap", "beanie"]
        bags: list[Bag] = ["backpack", "backpack", "shoulder", "hand"]
        return cls(
            top_slack=rng.uniform(0.008, 0.03) if warm else rng.uniform(0.001, 0.009),
            drape=rng.uniform(0.5, 1) if warm else rng.uniform(0, 1),
            hem=rng.uniform(0.08, 0.36) if coat else rng.uniform(-0.04, 0.06),
            flare=rng.uniform(0, 0.03),
            trouser_slack=rng.uniform(0, 0.02),
            trouser_cuff=rng.uniform(0.023, 0.05),
            collar=rng.uniform(0, 0.024) * (1 if warm else 0),
            hood=rng.uniform(0.015, 0.04) * (1 if warm and rng.random() < 0.25 else 0),
            shoe_bulk=rng.uniform(0, 0.014),
            hat=hats[rng.integers(2)] if rng.random() < 0.13 else None,
            bag=bags[rng.integers(4)] if rng.random() < bag_chance else None,
            bag_size=rng.uniform(0.65, 1.5),
            bag_side=1 if rng.random() < 0.5 else -1,
            bag_shift=rng.uniform(-1, 1),
            folds=int(rng.integers(2**31)),
            hands_in_pockets=rng.random() < 0.05,
        )
