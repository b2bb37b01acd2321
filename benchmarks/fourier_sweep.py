"""Sweep the Fourier weight's k, for each Fourier template with its paper's reducer.

    python benchmarks/fourier_sweep.py FOLDER --gallery 'fn0[01]' --probes 'fn0[23]'

FOLDER holds a folder a person, and in each their clips: videos, or folders of frames or masks. The
default patterns are CASIA-C's normal walks. A probe without a walk counts as a miss.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from gaitpipe.methods import PAPER_REDUCERS, Method, resolve_method
from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.walk import Walk

Clips = list[tuple[str, Walk | None]]
"""Each clip's person and its longest walk."""


def read_clips(folder: Path, pattern: str) -> Clips:
    pipeline = Pipeline()
    clips = [
        (path.parent.name, max(pipeline.run(path).walks, key=lambda walk: walk.cycles, default=None))
        for path in sorted(folder.glob(f"*/{pattern}"))
    ]
    if not any(walk for _, walk in clips):
        sys.exit(f"No walks were found in {folder / '*' / pattern}.")
    return clips


def rank_one(method: Method, gallery: Clips, probes: Clips) -> float:
    # A Fourier template gives one sample a walk.
    samples = np.concatenate([method.template(walk) for _, walk in gallery if walk])
    recognizer = method.fit(samples, np.array([person for person, walk in gallery if walk]))
    hits = sum(recognizer.predict(method.template(walk))[0] == person for person, walk in probes if walk)
    return hits / len(probes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gallery", default="fn0[01]", help="pattern of the names of the clips to enrol")
    parser.add_argument("--probes", default="fn0[23]", help="pattern of the names of the clips to identify")
    parser.add_argument("--k", type=float, nargs="+", default=range(1, 17))
    args = parser.parse_args()
    if set(args.folder.glob(f"*/{args.gallery}")) & set(args.folder.glob(f"*/{args.probes}")):
        parser.error("some clips match both --gallery and --probes")
    gallery, probes = read_clips(args.folder, args.gallery), read_clips(args.folder, args.probes)

    names = [f"{template}+{reducer}" for template, reducer in PAPER_REDUCERS.items()]
    table = Table(
        "k", *(name.removeprefix("fourier-") for name in names), title=f"Rank-1 of {len(probes)} probes"
    )
    for k in args.k:
        shares = [rank_one(resolve_method(name, {"k": k}), gallery, probes) for name in names]
        table.add_row(f"{k:g}", *(f"{share:.1%}" for share in shares))
    Console().print(table)


if __name__ == "__main__":
    main()
