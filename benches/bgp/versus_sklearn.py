#!/usr/bin/env python3
"""Time our CART beside scikit-learn's DecisionTreeRegressor, and check every one of our splits.

Both grow a full tree from raw numbers, so our time includes hashing and sorting the columns. Times
are processor time, summed over several random tables. At each of our splits, scikit-learn fits a
stump to the same rows, and the shortfall is how much more it gains, as a share of the node's
squared error. The exit status is 1 if any shortfall is more than rounding.
"""

import sys
import time
from typing import Any

import numpy as np
import ours
from sklearn.tree import DecisionTreeRegressor

COLUMNS = 50
# Rows, tables, and the repeats of our fit and of theirs on each table.
CASES = [(20, 10, 2000, 50), (1000, 3, 30, 5)]
ROUNDING = 1e-9


def table(rows: int, seed: int) -> tuple[Any, Any]:
    """Every fifth column has many ties. All are exact in float32, which scikit-learn works in."""
    rng = np.random.default_rng(seed)
    inputs = np.round(rng.normal(size=(rows, COLUMNS)) * 2**16) / 2**16
    inputs[:, ::5] = np.round(inputs[:, ::5] * 2)
    signal = np.sin(inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] + np.abs(inputs[:, 3])
    return inputs, signal + 0.1 * rng.normal(size=rows)


def their_seconds(inputs: Any, target: Any, repeats: int) -> float:
    DecisionTreeRegressor(random_state=0).fit(inputs, target)
    started = time.process_time()
    for _ in range(repeats):
        DecisionTreeRegressor(random_state=0).fit(inputs, target)
    return (time.process_time() - started) / repeats


def share_left(target: Any, passes: Any) -> float:
    parts = [part for part in (target[passes], target[~passes]) if len(part)]
    return float(sum(part.var() * len(part) for part in parts) / (target.var() * len(target)))


def shortfalls(nodes: list[Any], node: int, inputs: Any, target: Any) -> list[float]:
    if nodes[node] is None:
        return [1.0] if np.ptp(target) > 0 else []  # A full tree has only pure leaves.
    column, threshold, *children = nodes[node]
    passes = inputs[:, column] <= threshold
    standardised = (target - target.mean()) / target.std()
    leaves = DecisionTreeRegressor(max_depth=1).fit(inputs, standardised).apply(inputs)
    found = [share_left(target, passes) - share_left(target, leaves == 1)]
    for child, rows in zip(children, (passes, ~passes), strict=True):
        found += shortfalls(nodes, child, inputs[rows], target[rows])
    return found


def main() -> int:
    args = ours.parser(__doc__).parse_args()
    print("| Table | scikit-learn, µs | bgp, µs | Ratio | Splits checked | Worst shortfall |")
    print("|---|--:|--:|--:|--:|--:|")
    passed = True
    for rows, tables, our_repeats, their_repeats in CASES:
        own, theirs, gaps = 0.0, 0.0, []
        for seed in range(tables):
            inputs, target = table(rows, seed)
            values = [*inputs.T.ravel(), *target]
            seconds, nodes = ours.ask(args.bin, "tree", our_repeats, COLUMNS, *values)
            own += 1e6 * seconds / tables
            theirs += 1e6 * their_seconds(inputs, target, their_repeats) / tables
            gaps += shortfalls(nodes, 0, inputs, target)
        times = f"{theirs:.0f} | {own:.0f} | {theirs / own:.1f}"
        print(f"| {rows} × {COLUMNS} | {times} | {len(gaps)} | {max(gaps):.1e} |")
        passed &= max(gaps) <= ROUNDING
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
