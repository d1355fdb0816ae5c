#!/usr/bin/env python3
"""Time each command of `mwrepair` on one project, as a multiple of one run of its tests.

The project's tests must all pass, and FAULT is a diff that makes some fail. `repair`, `locate` and
`check` get the faulty project, and `check` is given the diff that undoes the fault. `pool build`
and `landscape` get the project as it is. Only the row that says so uses a kept set-up.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import try_repair
from try_repair import Bug

POOL = ["--size=100"]
LANDSCAPE = ["--singles=100", "--trials=4", "--max-edits=8"]


def absolute(path: str) -> Path:
    return Path(path).resolve()


def seconds_of_tests(bug: Bug) -> float:
    """The second of two builds and runs, since the first starts cold."""
    for _ in range(2):
        started = time.monotonic()
        bug.shell(f"{bug.spec['build']}; {bug.spec['test']}")
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("fault", metavar="FAULT", type=absolute)
    parser.add_argument("--test", required=True)
    parser.add_argument("--build")
    parser.add_argument("--bin", default="target/release/mwrepair", type=absolute)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        clean, faulty = work / "clean", work / "faulty"
        env = try_repair.environment(work) | {"XDG_CACHE_HOME": str(work / "cache")}
        shutil.copytree(args.project, clean, symlinks=True)
        spec = {"build": args.build or "true", "test": args.test}
        plain = seconds_of_tests(Bug(spec, clean, env))
        shutil.copytree(clean, faulty, symlinks=True)
        subprocess.run(["git", "apply", args.fault], cwd=faulty, check=True)
        listing = subprocess.check_output(["git", "apply", "--numstat", args.fault], cwd=work)
        path = listing.decode().split()[2]
        labels = [f"--label={side}/{path}" for side in "ab"]
        with (work / "fix.diff").open("w") as fix:
            diff = ["diff", "-u", *labels, str(faulty / path), str(clean / path)]
            subprocess.run(diff, stdout=fix, check=False)

        common = [f"--test={args.test}", *([f"--build={args.build}"] if args.build else [])]
        runs: dict[str, list[str | Path]] = {
            "repair": ["repair", faulty, "--min-confidence=0"],
            "repair, kept set-up": ["repair", faulty, "--min-confidence=0"],
            "locate": ["locate", faulty, "--no-cache"],
            "check": ["check", faulty, "--no-cache", f"--patch={work / 'fix.diff'}"],
            "pool build": ["pool", "build", clean, *POOL],
            "landscape": ["landscape", clean, *LANDSCAPE],
        }
        print(f"one run of the tests: {plain:.2f} s, on {len(os.sched_getaffinity(0))} cores")
        for label, words in runs.items():
            started = time.monotonic()
            argv = [args.bin, *words, *common]
            done = subprocess.run(argv, env=env, cwd=work, capture_output=True, check=False)
            seconds = time.monotonic() - started
            runs_of_tests, status = seconds / plain, done.returncode
            print(f"{label:20} {seconds:6.1f} s {runs_of_tests:6.1f} runs, status {status}")


if __name__ == "__main__":
    main()
