"""Body proportions of real adults, from the ANSUR II survey."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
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
"""The survey's soldiers are heavily built, so the chance of drawing one falls as exp(-BMI / this)."""


@dataclass(frozen=True)
class Build:
    female: bool
    body_mass_index: float
    measures: Floats
    """In the order of `COLUMNS`: each as a share of stature, over the mean of that share among everyone."""
    measures_for_sex: Floats
    """Likewise, over the mean among those of the same sex."""

    def given_to(self, person: Person) -> Person:
        relative = dict(zip(COLUMNS, self.measures.tolist(), strict=True))
        relative["shank_share"] = relative.pop("knee_height") / relative["hip_height"]
        return replace(person, **{name: getattr(Person, name) * share for name, share in relative.items()})


@dataclass(frozen=True)
class Survey:
    builds: list[Build]
    chances: Floats

    @classmethod
    def read(cls, folder: Path) -> Self:
        rows: list[dict[str, str]] = []
        for path in sorted(folder.glob("*.csv")):
            rows += csv.DictReader(path.read_text("latin-1").splitlines())
        if not rows:
            raise SystemExit(f"{folder} holds none of ANSUR II's CSV files")
        columns = ["stature", "weightkg", *COLUMNS.values()]
        table = np.array([[float(row[column]) for column in columns] for row in rows])
        metres, kilograms, shares = table[:, 0] / 1000, table[:, 1] / 10, table[:, 2:] / table[:, :1]
        female, index = np.array([row["Gender"] == "Female" for row in rows]), kilograms / metres**2

        chances = np.exp(-index.clip(20, 30) / _SLIMMER)
        means = [np.average(shares, axis=0, weights=chances * (female == sex)) for sex in (False, True)]
        everyone = np.average(shares, axis=0, weights=chances)
        people = zip(female.tolist(), index.tolist(), shares, strict=True)
        builds = [Build(sex, mass, own / everyone, own / means[sex]) for sex, mass, own in people]
        return cls(builds, chances / chances.sum())

    def someone(self, rng: Generator) -> Build:
        return self.builds[rng.choice(len(self.builds), p=self.chances)]
