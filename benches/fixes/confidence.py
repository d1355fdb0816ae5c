#!/usr/bin/env python3
"""Fit the confidence of patches to labelled ones, and see how well it holds.

The reports come from `real_fixes.py --keep FOLDER --flag=--min-confidence=0`.

  show     prints the patches that have no label yet, each with its key, beside upstream's fix
  fit      prints the table of weights
  measure  prints how often the first patch is right, by its confidence and beside other rankings

labels.txt has a line for each fix: its name, then each key with + for right or - for wrong.
"""

import argparse
import hashlib
import itertools
import json
import math
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
# The weights are pulled towards these, so a sign that is seldom seen stays near its value here.
START = {
    "passes": 2.5,
    "chance": 0.3,
    "suspicion": 0.3,
    "more_edits": -0.5,
    "passing_patches": -0.3,
    "behind_the_likeliest": -0.5,
    "targets": 0.3,
    "disturbance": -1.0,
    "adds_a_condition": -0.3,
    "removes_behaviour": -1.5,
    "exits_early": -1.0,
    "tests_own_literal": -2.5,
    "leaves_a_variable_unread": -1.0,
    "changes_one_use_of_a_definition": -1.0,
    "its_definition_can_be_mended": -2.0,
    "is_unsafe": -1.0,
    "undoes_a_change": 1.0,
    "comes_from_a_hint": 1.5,
    "restores_a_string": -1.0,
}
PULL = 2.0
BANDS = [0.0, 0.2, 0.4, 0.6, 0.8, 1.01]


@dataclass
class Patch:
    key: str
    diff: str
    signs: dict[str, float]
    is_right: bool | None

    def confidence(self, weights: dict[str, float]) -> float:
        return 1 / (1 + math.exp(-sum(weights[name] * it for name, it in self.signs.items())))


def read(folders: list[Path]) -> dict[Path, list[Patch]]:
    """The passing patches of each run that has some."""
    rows = map(str.split, (HERE / "labels.txt").read_text().splitlines())
    labels = {(name, key[1:]): key[0] == "+" for name, *keys in rows for key in keys}
    runs = {}
    for path in sorted(it for folder in folders for it in folder.glob("*.json")):
        report, patches = json.loads(path.read_text()), []
        for it in [report["patch"], *report["unconfirmed"]] if report["patch"] else []:
            key = hashlib.sha256(it["diff"].encode()).hexdigest()[:5]
            patches.append(
                Patch(key, it["diff"], it.get("signs", {}), labels.get((path.stem, key)))
            )
        if patches:
            runs[path] = patches
    return runs


def show(runs: dict[Path, list[Patch]]) -> None:
    for path, patches in runs.items():
        if unread := [it for it in patches if it.is_right is None]:
            print(f"==== {path.stem}\n{path.with_suffix('.upstream').read_text()}")
            for it in unread:
                print(
                    f"[{it.key}]",
                    *re.findall(r"^(?:@@|[-+](?![-+]{2})).*", it.diff, re.M),
                    sep="\n",
                )


def fit(runs: list[list[Patch]]) -> dict[str, float]:
    """Logistic regression. A run's first patch counts as much as all its others."""
    patches = [it for run in runs for it in run]
    counts = np.array(
        [1 / max(len(run) - 1, 1) if at else 1 for run in runs for at in range(len(run))]
    )
    signs = np.array([[it.signs.get(name, 0.0) for name in START] for it in patches])
    right, start = np.array([bool(it.is_right) for it in patches]), np.array([*START.values()])
    weights = start.copy()
    for _ in range(200):
        chances = 1 / (1 + np.exp(-signs @ weights))
        slope = signs.T @ (counts * (chances - right)) + PULL * (weights - start)
        # A quarter is the most that the curvature can be, so no step overshoots.
        weights -= np.linalg.solve(signs.T * counts / 4 @ signs + PULL * np.eye(len(START)), slope)
    return dict(zip(START, weights.tolist(), strict=True))


def measure(runs: list[list[Patch]], weights: dict[str, float]) -> None:
    firsts = [max(run, key=lambda it: it.confidence(weights)) for run in runs]
    prior = {name: float(name in ("chance", "suspicion")) for name in START}
    by_prior = [max(run, key=lambda it: it.confidence(prior)) for run in runs]
    at_random = sum(statistics.mean(bool(it.is_right) for it in run) for run in runs)
    with_right = sum(any(it.is_right for it in run) for run in runs)
    print(f"{len(runs)} runs have a patch, {with_right} a right one")
    print(f"the first is right in {sum(bool(it.is_right) for it in firsts)}", end=", ")
    print(f"by the prior in {sum(bool(it.is_right) for it in by_prior)}", end=", ")
    print(f"at random in {at_random:.1f}")
    for low, high in itertools.pairwise(BANDS):
        band = [bool(it.is_right) for it in firsts if low <= it.confidence(weights) < high]
        print(f"confidence {low:.0%} to {min(high, 1):.0%}: {sum(band)} of {len(band)} are right")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["show", "fit", "measure"])
    parser.add_argument("folder", nargs="+", type=Path)
    shipped = HERE.parents[1] / "crates/apr-mutate/src/rank/confidence.tsv"
    parser.add_argument("--table", type=Path, default=shipped, help="the weights to measure")
    args = parser.parse_args()
    runs = read(args.folder)
    if args.task == "show" or any(it.is_right is None for run in runs.values() for it in run):
        show(runs)
        parser.exit(int(args.task != "show"))
    if args.task == "fit":
        print("\n".join(f"{name}\t{it:.2f}" for name, it in fit([*runs.values()]).items()))
    else:
        rows = map(str.split, args.table.read_text().splitlines())
        measure([*runs.values()], {name: float(weight) for name, weight in rows})


if __name__ == "__main__":
    main()
