#!/usr/bin/env python3
"""Measure each strategy's rate, the gain from a second worker, and the tool's own peak memory.

Each case is searched three times for the same wall time: `ae` and `mwu` with one worker, and
`mwu` with two. A rate is candidates over the seconds spent searching, builds included. It is given
as a multiple of the plain rate: one rebuild and one run of the case's own test command.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import try_repair
from try_repair import Bug

RUNS = [("ae", 1), ("mwu", 1), ("mwu", 2)]


def peak_mebibytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def search(bug: Bug, tool: Path, out: Path, flags: list[str]) -> tuple[float, float]:
    """Returns candidates a second, and the peak memory of the tool without its children."""
    argv = [str(tool), "repair", str(bug.tree), f"--test={bug.spec['test']}", f"--out={out}"]
    argv += [f"--build={bug.spec['build']}"] if "build" in bug.spec else []
    argv += [f"--source={path}" for path in bug.spec["source"]]
    quiet, peak = subprocess.DEVNULL, 0.0
    argv += ["--keep-going", *bug.flags, *flags]
    with subprocess.Popen(argv, env=bug.env, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, peak_mebibytes(process.pid))
            time.sleep(0.25)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{argv} ended with {process.returncode}")
    report = json.loads((out / "report.json").read_text())
    return report["candidates"] / report["search_seconds"], peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="*", help="only cases whose names start like this")
    parser.add_argument("--bin", default="target/release/mwrepair", type=Path)
    parser.add_argument("--seconds", type=int, default=60, help="the time limit of each search")
    args = parser.parse_args()
    cases = try_repair.load(Path(__file__).with_name("real-bugs.toml"), args.prefix)
    print(f"{'case':28} {'ae':>7} {'mwu':>7} {'2 workers':>10} {'peak MiB':>9}")
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            bug = try_repair.lay_real_bug(case, Path(scratch))
            plain = try_repair.plain_seconds(bug)
            results = []
            for strategy, jobs in RUNS:
                flags = [f"--strategy={strategy}", f"--jobs={jobs}", f"--time-limit={args.seconds}"]
                results.append(search(bug, args.bin.resolve(), Path(scratch, "out"), flags))
        (ae, mwu, pair), peaks = zip(*results, strict=True)
        figures = f"{ae * plain:6.0f}x {mwu * plain:6.0f}x {pair / mwu:9.2f}x {max(peaks):9.0f}"
        print(f"{name:28} {figures}", flush=True)


if __name__ == "__main__":
    main()
