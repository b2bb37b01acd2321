"""Count the strangers named in odd conditions: python -m benchmarks.odd_conditions FOLDER

training/trials/cases.py says what FOLDER holds.
"""

from pathlib import Path

import typer

from training.trials.cases import read
from training.trials.odd_conditions import odd_trials
from training.trials.tables import print_table


def main(folder: Path) -> None:
    print_table([(trial, trial.count()) for trial in odd_trials(read(folder))])


if __name__ == "__main__":
    typer.run(main)
