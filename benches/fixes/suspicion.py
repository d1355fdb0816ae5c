#!/usr/bin/env python3
"""Fit the suspicion of statements to where real faults were, and see how well it holds.

The suspects come from `real_fixes.py locate --keep FOLDER`. A fault is at any suspect within a line
of upstream's fix.

  fit      prints the table of weights, from the fitting part's projects
  measure  prints how the shipped table, and Ochiai's formula, rank the faults of each part
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).parents[1]))

from real_fixes import changed_lines

HERE = Path(__file__).parent
TABLE = HERE.parents[1] / "crates/apr-mutate/src/localise/suspicion.tsv"
# How hard the weights are pulled towards zero.
PULL = 1.0
TOPS = [1, 5, 10, 30]
Numbers = NDArray[np.float64]


@dataclass
class Bug:
    part: str
    # For each suspect: its signs, the logarithm of what no sign accounts for, and its Ochiai score.
    signs: Numbers
    rest: Numbers
    coverage: Numbers
    is_fault: NDArray[np.bool_]

    def chances(self, weights: Numbers) -> Numbers:
        scores = self.signs @ weights + self.rest
        odds: Numbers = np.exp(scores - scores.max())
        return odds / float(odds.sum())

    def rank(self, scores: Numbers) -> int:
        """Ties count against it."""
        return int((scores >= scores[self.is_fault].max()).sum())


def read(folder: Path, names: list[str], weights: Numbers) -> list[Bug]:
    """`weights` are those of the program that made the files."""
    parts = dict(line.split()[:2] for line in (HERE / "fixes.txt").read_text().splitlines())
    bugs = []
    for path in sorted(folder.glob("*.suspects")):
        suspects = json.loads(path.read_text())
        changed = changed_lines(path.with_suffix(".hunks").read_text())
        is_fault = np.array([(it["path"], it["line"]) in changed for it in suspects])
        if is_fault.any():
            signs = np.array([[it["signs"].get(name, 0.0) for name in names] for it in suspects])
            scores = 2 * np.log([it["signs"]["suspicion"] for it in suspects])
            coverage = np.array([it["coverage"] for it in suspects])
            part = parts[path.stem.rpartition("-")[0]]
            bugs.append(Bug(part, signs, scores - signs @ weights, coverage, is_fault))
    return bugs


def fit(bugs: list[Bug], weights: Numbers) -> Numbers:
    """Newton's method, on the chance that is given to the faults."""
    for _ in range(30):
        slope, curvature = PULL * weights, PULL * np.eye(len(weights))
        for bug in bugs:
            chances = bug.chances(weights)
            mean, at_fault = chances @ bug.signs, chances[bug.is_fault]
            slope += mean - at_fault @ bug.signs[bug.is_fault] / at_fault.sum()
            curvature += bug.signs.T * chances @ bug.signs - np.outer(mean, mean)
        weights = weights - np.linalg.solve(curvature, slope) / 2
    return weights


def measure(bugs: list[Bug], weights: Numbers) -> None:
    for part in sorted({bug.part for bug in bugs}):
        own = [bug for bug in bugs if bug.part == part]
        by_signs = [bug.rank(bug.chances(weights)) for bug in own]
        for name, ranks in ("signs", by_signs), ("Ochiai", [it.rank(it.coverage) for it in own]):
            counts = ", ".join(f"{sum(it <= top for it in ranks)} in {top}" for top in TOPS)
            print(f"{part}, {len(own)} faults, by {name}: {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["fit", "measure"])
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    shipped = {name: float(it) for name, it in map(str.split, TABLE.read_text().splitlines())}
    weights = np.array([*shipped.values()])
    bugs = read(args.folder, [*shipped], weights)
    if args.task == "measure":
        measure(bugs, weights)
    else:
        fitted = fit([bug for bug in bugs if bug.part == "fitting"], weights)
        print("\n".join(f"{name}\t{it:.2f}" for name, it in zip(shipped, fitted, strict=True)))


if __name__ == "__main__":
    main()
