#!/usr/bin/env python3
"""Time our f64 evaluator beside Operon's f32 one, on the same random trees of 50 nodes.

The trees have the paper's functions. Ours are protected; Operon's are plain division and ln|x|.
Nothing is reused between trees. The two sides take turns, and each rate is the median of the turns.
The exit status is 1 if the two sides' values disagree on more than a fifth of the trees:
f32 and f64 part ways on the chaotic ones.
"""

import random
import statistics
import sys
import time
from typing import Any

import numpy as np
import ours
import pyoperon

NODES = 50
VARIABLES = 5
TURNS = 7
# Rows, trees, and the repeats in a turn.
CASES = [(20, 1000, 20), (1000, 1000, 2), (100_000, 100, 1)]
UNARY = {"plog({})": "Logabs", "exp({})": "Exp", "sin({})": "Sin", "cos({})": "Cos"}
BINARY = {"({}+{})": "Add", "({}-{})": "Sub", "({}*{})": "Mul", "pdiv({},{})": "Div"}


def grow(size: int, rng: random.Random) -> tuple[str, list[str | int]]:
    """A formula, and its nodes in Operon's order: postfix, with the arguments reversed."""
    if size == 1:
        variable = rng.randrange(VARIABLES)
        return f"x{variable}", [variable]
    form, name = rng.choice(list((UNARY if size == 2 else UNARY | BINARY).items()))
    if form in UNARY:
        text, nodes = grow(size - 1, rng)
        return form.format(text), [*nodes, name]
    share = rng.randint(1, size - 2)
    (left, first), (right, second) = grow(share, rng), grow(size - 1 - share, rng)
    return form.format(left, right), [*second, *first, name]


def operon_tree(nodes: list[str | int], hashes: list[int]) -> Any:
    def node(symbol: str | int) -> Any:
        if isinstance(symbol, str):
            return pyoperon.Node(getattr(pyoperon.NodeType, symbol))
        variable = pyoperon.Node(pyoperon.NodeType.Variable, hashes[symbol])
        variable.Value = 1.0
        return variable

    return pyoperon.Tree([node(symbol) for symbol in nodes]).UpdateNodes()


def main() -> int:
    args = ours.parser(__doc__).parse_args()
    print("| Rows | Operon, node-rows/ns | bgp | Ratio | Two threads over one | Values agree |")
    print("|--:|--:|--:|--:|--:|--:|")
    agreed = True
    for rows, count, repeats in CASES:
        rng = random.Random(rows)
        formulas, postfixes = zip(*(grow(NODES, rng) for _ in range(count)), strict=True)
        cells = np.sin(np.arange(1, rows * VARIABLES + 1)).reshape(rows, VARIABLES)
        inputs = np.asfortranarray(cells, dtype=np.float32)
        dataset = pyoperon.Dataset(inputs)
        hashes = [it.Hash for it in sorted(dataset.Variables, key=lambda it: it.Index)]
        trees = [operon_tree(nodes, hashes) for nodes in postfixes]
        outputs = np.zeros(count * rows * repeats, dtype=np.float32)
        turns = []
        for _ in range(TURNS):
            started = time.perf_counter()
            pyoperon.EvaluateTrees(trees * repeats, dataset, pyoperon.Range(0, rows), outputs, 1)
            theirs = (time.perf_counter() - started) / repeats
            one, firsts = ours.ask(args.bin, "evaluate", rows, 1, repeats, *formulas)
            two, _ = ours.ask(args.bin, "evaluate", rows, 2, repeats, *formulas)
            turns.append((theirs, one, two))
        theirs, one, two = map(statistics.median, zip(*turns, strict=True))
        values = np.array(firsts, dtype=float), outputs[: count * rows : rows]
        agreeing = np.isclose(*values, rtol=1e-2, atol=1e-3, equal_nan=True).mean()
        work = NODES * count * rows / 1e9
        rates = f"{work / theirs:.2f} | {work / one:.2f} | {theirs / one:.2f} | {one / two:.2f}"
        print(f"| {rows:,} | {rates} | {agreeing:.0%} |", flush=True)
        agreed &= bool(agreeing >= 0.8)
    return int(not agreed)


if __name__ == "__main__":
    sys.exit(main())
