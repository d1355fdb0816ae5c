#!/usr/bin/env python3
"""Fit the confidence of patches to labelled ones, and see how well it holds.

The reports come from `real_fixes.py repair BUGS --keep FOLDER`.

  show     prints the patches that have no label yet, each with its key, beside upstream's fix
  fit      prints the table of weights
  measure  prints how often the first patch is right, by its confidence and beside other rankings.
           Each project is scored by weights that were fitted without it
  judge    prints the same for the weights that ship. Use it on fixes that they were not fitted to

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
TABLE = HERE / "../../crates/apr-mutate/src/rank/confidence.tsv"
# The weights are pulled towards these, so a sign that is seldom seen stays near its value here.
START = {
    "passes": 2.5,
    "chance": 0.25,
    "suspicion": 0.25,
    "words_lost": -0.5,
    "more_edits": -0.5,
    "passing_patches": -0.5,
    "fixable_functions": -0.3,
    "leaves_code_unrun": -0.5,
    "disturbance": -1.0,
    "adds_a_condition": -0.3,
    "swallows_an_exception": -1.0,
    "swallows_it_from_afar": -0.5,
    "misses_a_like_place": -1.5,
    "removes_behaviour": -1.5,
    "a_plainer_patch_passes": -1.5,
    "exits_early": -0.5,
    "tests_own_literal": -2.5,
    "leaves_a_variable_unread": -0.5,
    "changes_one_use_of_a_definition": -0.5,
    "its_definition_can_be_mended": -2.0,
    "is_unsafe": -1.0,
    "undoes_a_change": -0.5,
    "comes_from_a_hint": 0.5,
    "restores_a_string": -1.0,
}
PULL = 6.0
BANDS = [0.0, 0.2, 0.4, 0.6, 0.8, 1.01]
THRESHOLDS = [0.4, 0.5, 0.6, 0.7]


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
        first = report["patch"] or report.get("lead")
        for it in [first, *report["unconfirmed"]] if first else []:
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
    """Logistic regression. The patches of one run are much alike, so each counts for less."""
    patches = [it for run in runs for it in run]
    counts = np.array([len(run) ** -0.5 for run in runs for _ in run])
    signs = np.array([[it.signs.get(name, 0.0) for name in START] for it in patches])
    right, start = np.array([bool(it.is_right) for it in patches]), np.array([*START.values()])
    weights = start.copy()
    for _ in range(200):
        chances = 1 / (1 + np.exp(-signs @ weights))
        slope = signs.T @ (counts * (chances - right)) + PULL * (weights - start)
        # A quarter is the most that the curvature can be, so no step overshoots.
        weights -= np.linalg.solve(signs.T * counts / 4 @ signs + PULL * np.eye(len(START)), slope)
    return dict(zip(START, weights.tolist(), strict=True))


def best(run: list[Patch], weights: dict[str, float]) -> Patch:
    return max(run, key=lambda it: it.confidence(weights))


def measure(by_path: dict[Path, list[Patch]], table: dict[str, float] | None) -> None:
    def project(path: Path) -> str:
        return path.stem.rpartition("-")[0]

    runs, firsts = [*by_path.values()], []
    for name in {project(path) for path in by_path}:
        weights = table or fit([run for path, run in by_path.items() if project(path) != name])
        for run in (run for path, run in by_path.items() if project(path) == name):
            first = best(run, weights)
            firsts.append((first.confidence(weights), bool(first.is_right)))
    prior = {name: float(name in ("chance", "suspicion")) for name in START}
    by_prior = [best(run, prior) for run in runs]
    at_random = sum(statistics.mean(bool(it.is_right) for it in run) for run in runs)
    with_right = sum(any(it.is_right for it in run) for run in runs)
    print(f"{len(runs)} runs have a patch, {with_right} a right one")
    print(f"the first is right in {sum(is_right for _, is_right in firsts)}", end=", ")
    print(f"by the prior in {sum(bool(it.is_right) for it in by_prior)}", end=", ")
    print(f"at random in {at_random:.1f}")
    for low, high in [*itertools.pairwise(BANDS), *((least, BANDS[-1]) for least in THRESHOLDS)]:
        band = [is_right for confidence, is_right in firsts if low <= confidence < high]
        print(f"confidence {low:.0%} to {min(high, 1):.0%}: {sum(band)} of {len(band)} are right")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["show", "fit", "measure", "judge"])
    parser.add_argument("folder", nargs="+", type=Path)
    args = parser.parse_args()
    runs = read(args.folder)
    if args.task == "show" or any(it.is_right is None for run in runs.values() for it in run):
        show(runs)
        parser.exit(int(args.task != "show"))
    if args.task == "fit":
        print("\n".join(f"{name}\t{it:.2f}" for name, it in fit([*runs.values()]).items()))
    else:
        table = {name: float(it) for name, it in map(str.split, TABLE.read_text().splitlines())}
        measure(runs, table if args.task == "judge" else None)


if __name__ == "__main__":
    main()
