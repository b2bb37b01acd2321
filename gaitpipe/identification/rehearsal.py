"""Learn how a method treats strangers, by leaving some of the enrolled out of its fit."""

import numpy as np

from ..errors import GaitpipeError
from ..models.calibration import Prior, Strangers
from ..models.recognizer import Array
from .enrolled import Enrolled

FEWEST_PEOPLE = 8
_FOLDS = 4
_ENOUGH = 200
"""Walks."""


def rehearse(enrolled: Enrolled) -> Array:
    """How far each stand-in's best score stood out from their others. Empty if too few are enrolled."""
    subjects = enrolled.subjects()
    surprises: list[float] = []
    for fold in range(_FOLDS if len(subjects) >= FEWEST_PEOPLE else 0):
        absent = set(subjects[fold::_FOLDS])
        try:
            fitted = enrolled.only(entry.name not in absent for entry, _ in enrolled.walks).fit()
        except GaitpipeError:
            return np.empty(0)
        for samples in [samples for entry, samples in enrolled.walks if entry.name in absent][:_ENOUGH]:
            scores = np.sort(fitted.scores(samples))
            surprises.append(Strangers.of(scores[:-1], Prior()).surprise(scores[-1]))
        if len(surprises) >= _ENOUGH:
            break
    return np.array(surprises)
