#!/usr/bin/env python3
"""Run the default preset with and without its archive, for the same number of generations.

The problems and the scores are those of `versus_operon.py`. Each mean is over the problems and the
seeds, with its standard error over the seeds.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from versus_operon import BENCHMARKS, benchmark, bgp, mean, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="*", type=Path)
    parser.add_argument("--bin", default="target/release/bgp", type=lambda p: Path(p).resolve())
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--generations", type=int, default=500)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    problems = [table(path) for path in args.csv] or [benchmark(name) for name in BENCHMARKS]
    print("| Archive | Error f | Test R² | Exact | Size |\n|---|--:|--:|--:|--:|")
    for label, flags in (("With", ["--archive"]), ("Without", [])):
        flags.append(f"--generations={args.generations}")
        scores = [
            mean([bgp(args.bin, problem, seed + 1, *flags) for problem in problems])
            for seed in range(args.seeds)
        ]
        errors = np.std(scores, axis=0, ddof=1) / np.sqrt(args.seeds)
        cells = [f"{it:.4f} ± {error:.4f}" for it, error in zip(mean(scores), errors, strict=True)]
        print(f"| {label} | {' | '.join(cells[:3])} | {mean(scores).size:.0f} |", flush=True)


if __name__ == "__main__":
    main()
