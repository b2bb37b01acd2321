"""Time `gaitpipe evaluate` on a large file of synthetic embeddings, and measure its memory.

python benchmarks/embeddings.py [--people 10000] [--features 256] [--rank-clips]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write_embeddings(path: Path, *, people: int, probes: int, features: int) -> None:
    """As many enrolled clips as probes, shared among the people. Noise makes some of them fail."""
    rng = np.random.default_rng(0)
    names = np.arange(2 * probes) % people
    centres = rng.normal(size=(people, features))
    X = centres[names] + rng.normal(0, 1.5, (len(names), features))
    clips = [
        f"{name}/{'gallery' if row < probes else 'probe'}-{row}" for row, name in enumerate(names)
    ]
    np.savez(path, X=X.astype(np.float32), y=names, clip=clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--probes", type=int, default=10_000)
    parser.add_argument("--features", type=int, default=256)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "embeddings.npz")
        write_embeddings(file, **vars(arguments))
        command = [sys.executable, "-m", "gaitpipe", "evaluate", str(file)]
        command += ["--gallery", "gallery-*", "--probes", "probe-*", "--json", *options]
        began = time.perf_counter()
        record = json.loads(subprocess.check_output(command))
    seconds = time.perf_counter() - began
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    # macOS counts bytes, and Linux kibibytes.
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {megabytes:.0f} MB")
    rank1 = record["rank1"]
    print(f"rank-1 {rank1['share']:.2%} of {rank1['total']:,}, EER {record['eer']:.3%}")


if __name__ == "__main__":
    main()
