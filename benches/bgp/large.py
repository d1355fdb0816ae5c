#!/usr/bin/env python3
"""Fit 1,000,000 rows of 10 columns under several time limits, and give the time and the memory."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROWS = 1_000_000


def write_table(path: Path) -> None:
    """By another process, so that none of its memory counts as the child's."""
    program = """BEGIN {
        print "a,b,c,d,e,f,g,h,i,y"
        for (row = 0; row < rows; row++) {
            for (at = 0; at < 9; at++) printf "%.9g,", x[at] = 3 * rand()
            printf "%.9g\\n", x[0] * sin(2 * x[1]) + x[2] / (1 + x[3]) + rand() / 10
        }
    }"""
    with path.open("w") as table:
        subprocess.run(["awk", "-v", f"rows={ROWS}", program], stdout=table, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/bgp")
    tool = parser.parse_args().bin
    print("| `--time-limit` | Wall time, s | Peak memory, MB | Formula |\n|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_table(table := Path(folder, "large.csv"))
        for limit in (1, 3, 10):
            started = time.monotonic()
            command = [tool, "fit", str(table), f"--time-limit={limit}"]
            fit = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            formula = fit.stdout.read().decode().strip() if fit.stdout else ""
            _, status, usage = os.wait4(fit.pid, 0)
            if status:
                raise SystemExit(f"{' '.join(command)} failed")
            seconds, megabytes = time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6
            print(f"| {limit} | {seconds:.2f} | {megabytes:.0f} | `{formula}` |", flush=True)


if __name__ == "__main__":
    main()
