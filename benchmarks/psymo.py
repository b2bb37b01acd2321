"""Count the strangers named in well-taught galleries of PsyMo: python -m benchmarks.psymo FOLDER

FOLDER has a folder of mask sequences, or of their walk files, for each person. The calibration is
not fitted on this data set, which is kept as a check.
"""

from pathlib import Path

import typer

from gaitpipe import Pipeline
from training.trials.cases import mixed_trials, takes_in
from training.trials.tables import print_table

FRAME_RATE = 15
"""PsyMo doesn't state it. This one gives ordinary cadences."""


def main(folder: Path) -> None:
    takes = list(takes_in(folder, pipeline=Pipeline(fps=FRAME_RATE)))
    trials = mixed_trials({"psymo": takes}, {"psymo": (4, 16, 40)})
    print_table([(trial, trial.count()) for trial in trials])


if __name__ == "__main__":
    typer.run(main)
