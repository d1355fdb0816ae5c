#!/usr/bin/env python3
"""Time `fit`, `predict` and each exported form, on 100 and on 1,000,000 rows of 10 columns.

The commands are timed whole, with the reading of the file. An exported form is timed on rows that
are already in memory, and must give the numbers that `predict` gave. Each time is the least of
three. It needs NumPy, SymPy, `cc` and `rustc`.
"""

import argparse
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

NAMES = "abcdefghi"
TEMPLATE = "p*a*sin(q*b) + r*c**3/(4 + d) + s*exp(-e**4)"

# Each prints the sum of the predictions, and the seconds that they took.
C_MAIN = """
#include <stdio.h>
#include <time.h>
static double rows[ROWS][9];
int main(void) {
    if (!fread(rows, sizeof rows, 1, stdin)) return 1;
    struct timespec start, end;
    double sum = 0;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int row = 0; row < ROWS; row++) sum += predict(rows[row]);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.17g %g", sum, end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
"""
RUST_MAIN = """
fn main() {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes).unwrap();
    let cells: Vec<f64> = bytes.as_chunks().0.iter().map(|it| f64::from_ne_bytes(*it)).collect();
    let start = std::time::Instant::now();
    let sum: f64 = std::hint::black_box(cells.as_chunks().0.iter().map(predict).sum());
    print!("{sum} {}", start.elapsed().as_secs_f64());
}
"""


def least_time(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(3))


def measure(tool: Path, rows: int, folder: Path) -> dict[str, float]:
    def run(*words: object, given: bytes | None = None) -> bytes:
        argv = [str(word) for word in words]
        return subprocess.run(argv, cwd=folder, input=given, capture_output=True, check=True).stdout

    rng = np.random.default_rng(0)
    inputs = rng.uniform(-2, 2, (rows, len(NAMES))).round(6)
    a, b, c, d, e = inputs.T[:5]
    target = a * np.sin(2 * b) + c**3 / (4 + d) + np.exp(-(e**4)) + rng.normal(0, 0.05, rows)
    np.savetxt(folder / "data.csv", np.column_stack([inputs, target]), fmt="%.6f", delimiter=",",
               header=",".join([*NAMES, "y"]), comments="")

    template = ["--template", TEMPLATE, "--model", "model.json"]
    times = {
        "`fit --generations 100`": least_time(
            lambda: run(tool, "fit", "data.csv", "--generations=100", "--threads=1")
        ),
        "`fit --template`": least_time(lambda: run(tool, "fit", "data.csv", *template)),
        "`predict`": least_time(lambda: run(tool, "predict", "model.json", "data.csv")),
        "`export --as latex`": least_time(lambda: run(tool, "export", "model.json", "--as=latex")),
    }
    expected = np.array(run(tool, "predict", "model.json", "data.csv").split(), dtype=float)

    def exported(language: str, name: str, rest: str = "") -> str:
        source = run(tool, "export", "model.json", "--as", language).decode()
        (folder / name).write_text(source + rest)
        return str(folder / name)

    table = {name: column.copy() for name, column in zip(NAMES, inputs.T, strict=True)}
    python = runpy.run_path(exported("python", "numeric.py"))
    symbolic = runpy.run_path(exported("sympy", "symbolic.py"))
    function = symbolic["sympy"].lambdify(symbolic["x"], symbolic["expression"], "numpy")
    calls: dict[str, Callable[[], np.ndarray]] = {
        "The Python export": lambda: python["predict"](table),
        "The SymPy export, through `lambdify`": lambda: function(*table.values()),
    }
    for name, call in calls.items():
        np.testing.assert_allclose(call(), expected, atol=1e-12)
        times[name] = least_time(call)

    run("cc", "-O2", f"-DROWS={rows}", exported("c", "main.c", C_MAIN), "-lm", "-o", "C")
    run("rustc", "-O", exported("rust", "main.rs", RUST_MAIN), "-o", "Rust")
    for name in ("C", "Rust"):
        answers = [run(folder / name, given=inputs.tobytes()).split() for _ in range(3)]
        np.testing.assert_allclose(float(answers[0][0]), expected.sum(), rtol=1e-9)
        times[f"The {name} export"] = min(float(seconds) for _, seconds in answers)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/bgp", type=lambda p: Path(p).resolve())
    tool = parser.parse_args().bin
    with tempfile.TemporaryDirectory() as folder:
        few, many = (measure(tool, rows, Path(folder)) for rows in (100, 1_000_000))
    print("| Milliseconds | 100 rows | 1,000,000 rows |\n|---|--:|--:|")
    for name in few:
        print(f"| {name} | {1000 * few[name]:.3g} | {1000 * many[name]:.4g} |")


if __name__ == "__main__":
    main()
