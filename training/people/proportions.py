"""Body proportions of real adults, from the ANSUR II survey."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from gaitpipe.simulator import Person
from gaitpipe.stages.arrays import Floats

COLUMNS = {
    "hip_height": "trochanterionheight",
    "knee_height": "lateralfemoralepicondyleheight",
    "foot_length": "footlength",
    "arm_length": "sleeveoutseam",
    "head_depth": "headlength",
    "head_width": "headbreadth",
    "head_height": "tragiontopofhead",
    "neck_girth": "neckcircumference",
    "shoulder_width": "biacromialbreadth",
    "chest_depth": "chestdepth",
    "waist_depth": "waistdepth",
    "waist_width": "waistbreadth",
    "hip_depth": "buttockdepth",
    "hip_width": "hipbreadth",
    "thigh_girth": "thighcircumference",
    "calf_girth": "calfcircumference",
    "arm_girth": "bicepscircumferenceflexed",
}
"""The survey's column for each measure. All but the knee's height are fields of `Person`."""

_SLIMMER = 3.5
"""The survey's soldiers are heavily built, so each is drawn with a chance of exp(-BMI / this)."""


@dataclass(frozen=True)
class Build:
    female: bool
    body_mass_index: float
    measures: Floats
    """In the order of `COLUMNS`. Each is a share of stature, over everyone's mean of that share."""
    measures_for_sex: Floats
    """Likewise, over the mean among those of the same sex."""

    def given_to(self, person: Person) -> Person:
        """The same person with these proportions."""
        relative = dict(zip(COLUMNS, self.measures.tolist(), strict=True))
        relative["shank_share"] = relative.pop("knee_height") / relative["hip_height"]
        measures = {name: getattr(Person, name) * share for name, share in relative.items()}
        return replace(person, **measures)


class Survey:
    def __init__(self, folder: Path) -> None:
        files = sorted(folder.glob("*.csv"))
        if not files:
            raise SystemExit(f"{folder} holds none of ANSUR II's CSV files")
        table = pd.concat(pd.read_csv(file, encoding="latin-1") for file in files)
        shares = np.ascontiguousarray(table[list(COLUMNS.values())].div(table["stature"], axis=0))
        female = (table["Gender"] == "Female").to_numpy()
        # The survey gives weight in tenths of a kilogram, and stature in millimetres.
        mass_indices = (table["weightkg"] / 10 / (table["stature"] / 1000) ** 2).to_numpy()

        chances = np.exp(-mass_indices.clip(20, 30) / _SLIMMER)
        mean = np.average(shares, axis=0, weights=chances)
        mean_of_sex = {
            sex: np.average(shares, axis=0, weights=chances * (female == sex))
            for sex in (False, True)
        }
        people = zip(female.tolist(), mass_indices.tolist(), shares, strict=True)
        self._builds = [
            Build(sex, mass_index, own / mean, own / mean_of_sex[sex])
            for sex, mass_index, own in people
        ]
        self._chances = chances / chances.sum()

    def someone(self, rng: Generator) -> Build:
        return self._builds[rng.choice(len(self._builds), p=self._chances)]
