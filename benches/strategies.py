#!/usr/bin/env python3
"""Search injected bugs in several ways, with the same time on one core for each search.

  compare     the four strategies on 20 bugs of one to three edits, and `mwu` with a stored pool and
              with no archive. The pool is built for each bug, with its failing tests left out
  conditions  `mwu` with and without conditions from traces, on bugs that have lost an `if`

Each core takes a bug of its own. Results are kept in --work, so a run goes on where one stopped.
Build first: cargo build --release -p mwrepair -p benches --bins --examples
"""

import argparse
import json
import os
import queue
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import subjects
import try_repair
from try_repair import Bug

Result = dict[str, Any]

# How many faults each bug of a subject has.
SIZES = [1, 1, 1, 1, 1, 1, 1, 1, 2, 3]
OMISSIONS = 6
SEEDS, POOL_SEEDS = 5, 10
VARIANTS = ["mwu", "mwu+pool", "ae", "rsrepair", "genprog"]


@dataclass
class Injected:
    name: str
    subject: Bug
    faults: list[Result]


def faults_of(subject: Bug, kind: str, count: int, args: argparse.Namespace) -> list[Result]:
    stored = args.work / f"{subject.spec['id']}-{count}-{kind}-{args.seed}.json"
    if not stored.exists():
        wanted = argparse.Namespace(count=count, seed=args.seed, jobs=1, bins=args.bins)
        stored.write_text(json.dumps(subjects.ask_driver(kind, subject, wanted)))
    faults: list[Result] = json.loads(stored.read_text())
    return faults


def inject(subject: Bug, args: argparse.Namespace) -> list[Injected]:
    if args.task == "conditions":
        groups = [[fault] for fault in faults_of(subject, "omissions", OMISSIONS, args)]
    else:
        faults, groups = faults_of(subject, "faults", sum(SIZES), args), []
        for size in sorted(SIZES, reverse=True):
            # The faults of one bug lie in different functions.
            group = list({fault["function"]: fault for fault in faults}.values())[:size]
            faults = [fault for fault in faults if fault not in group]
            groups.insert(0, group)
    prefix = f"{subject.spec['id']}-{args.task}-{args.seed}"
    return [Injected(f"{prefix}-{n}", subject, group) for n, group in enumerate(groups)]


@contextmanager
def checked_out(bug: Injected, args: argparse.Namespace) -> Iterator[Bug]:
    """A copy with the faults in it, in which only their files may be edited."""
    sources = sorted({fault["file"] for fault in bug.faults})
    copy = Bug(bug.subject.spec | {"source": sources}, args.work / bug.name, bug.subject.env)
    shutil.rmtree(copy.tree, ignore_errors=True)
    subjects.lay_out(copy.spec | {"id": bug.name}, args.work)
    for fault in bug.faults:
        try_repair.apply_patch(copy, fault["diff"].encode())
    yield copy
    shutil.rmtree(copy.tree)


def measure(bug: Injected, core: int, args: argparse.Namespace) -> Result:
    stored, out = args.work / f"{bug.name}.json", args.work / f"{bug.name}.out"
    kept: Result = json.loads(stored.read_text()) if stored.exists() else {"runs": []}
    kept["edits"] = len(bug.faults)
    os.sched_setaffinity(0, {core})  # of this thread, and of what it starts

    def output(*argv: object) -> str:
        words = [str(word) for word in argv]
        done = subprocess.run(
            words, env=bug.subject.env, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(f"{bug.name}: {done.stderr}")
        return done.stdout

    def missing(variants: list[str], seeds: int) -> list[str]:
        done = {(run["variant"], run["seed"]) for run in kept["runs"]}
        # `ae` draws nothing, so one seed stands for all.
        wanted = [(v, s) for s in range(seeds) for v in variants if v != "ae" or s == 0]
        return [f"{variant}:{seed}" for variant, seed in wanted if (variant, seed) not in done]

    def due() -> list[str]:
        if args.task == "conditions":
            return missing(["mwu", "mwu+conditions"], 1)
        runs = missing(VARIANTS + ["mwu-archive"] * (kept["edits"] > 1), SEEDS)
        return runs or (missing(["mwu", "mwu+pool"], POOL_SEEDS) if holds_fix(kept) else [])

    if due():
        with checked_out(bug, args) as copy:
            build, test, sources = copy.spec["build"], copy.spec["test"], copy.spec["source"]
            if args.task == "compare" and "pool" not in kept:
                shutil.rmtree(out, ignore_errors=True)
                flags = [f"--build={build}", f"--test={test}", f"--out={out}", "--jobs=1", "--json"]
                flags += [f"--time-limit={args.pool_seconds}", *(f"--source={s}" for s in sources)]
                built = output(args.bins / "mwrepair", "pool", "build", copy.tree, *flags)
                kept["pool"] = json.loads(built)
                stored.write_text(json.dumps(kept))
            while runs := due():
                seconds = args.seconds * len(bug.faults)
                driver = [args.bins / "examples" / "strategies", seconds, ",".join(runs), out]
                lines = output(*driver, copy.tree, build, test, *sources).splitlines()
                kept["runs"] += map(json.loads, lines)
                stored.write_text(json.dumps(kept))
    print(f"{bug.name}: {'; '.join(fault['edit'] for fault in bug.faults)}", file=sys.stderr)
    return kept


def holds_fix(bug: Result) -> bool:
    return any(run["is_pooled"] for run in bug["runs"])


def runs_of(bug: Result, variant: str, seeds: int = SEEDS) -> list[Result]:
    runs = [run for run in bug["runs"] if run["variant"] == variant and run["seed"] < seeds]
    return runs * seeds if variant == "ae" else runs


def print_table(bugs: list[Result], variants: list[str]) -> None:
    """Searches that ran out of time count in every column."""
    print("\n| Search | Bugs repaired | Searches that repair | Candidates, median ", end="")
    print("| Evaluations, median | Mean | For each repair | Seconds, mean |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for variant in variants:
        runs = [run for bug in bugs for run in runs_of(bug, variant)]
        repaired = sum(any(run["repaired"] for run in runs_of(bug, variant)) for bug in bugs)
        counts, repairs = [run["evaluations"] for run in runs], sum(run["repaired"] for run in runs)
        each = f"{sum(counts) / repairs:.0f}" if repairs else ""
        print(
            f"| `{variant}` | {repaired} of {len(bugs)} | {repairs} of {len(runs)} "
            f"| {statistics.median(run['candidates'] for run in runs):.0f} "
            f"| {statistics.median(counts):.0f} | {statistics.mean(counts):.0f} | {each} "
            f"| {statistics.mean(run['seconds'] for run in runs):.1f} |"
        )


def print_pool(bugs: list[Result]) -> None:
    def mean(value: Callable[[Result], float]) -> float:
        return statistics.mean(map(value, bugs))

    def typical(bug: Result, variant: str, key: str) -> float:
        return float(statistics.median(run[key] for run in runs_of(bug, variant, POOL_SEEDS)))

    cost, size = mean(lambda bug: bug["pool"]["seconds"]), mean(lambda bug: bug["pool"]["safe"])
    holders = [bug for bug in bugs if holds_fix(bug)]
    print(f"\nA pool takes {cost:.0f} s, for {size:.0f} safe edits. {len(holders)} hold a fix.")
    for key in ("candidates", "evaluations", "seconds") if holders else ():
        pairs = [(typical(bug, "mwu+pool", key), typical(bug, "mwu", key)) for bug in holders]
        ratio = statistics.median(warm / cold for warm, cold in pairs)
        each = ", ".join(f"{warm:.3g}/{cold:.3g}" for warm, cold in pairs)
        print(f"  {key} with it and without, median ratio {ratio:.2f}: {each}")

    def seconds(variant: str) -> float:
        return mean(lambda bug: statistics.mean(run["seconds"] for run in runs_of(bug, variant)))

    saved = seconds("mwu") - seconds("mwu+pool")
    verdict = f"pays for itself after {cost / saved:.0f} bugs" if saved > 0 else "never pays"
    print(f"Over all the bugs it saves {saved:.2f} s each, and so {verdict}.")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["compare", "conditions"])
    parser.add_argument("subject", nargs="*", default=["strsim", "jansson-shared"])
    parser.add_argument("--work", required=True, type=lambda p: Path(p).resolve())
    parser.add_argument("--seconds", type=float, default=6, help="for each search, for each fault")
    parser.add_argument("--pool-seconds", type=int, default=40, help="for each pool")
    parser.add_argument("--seed", type=int, default=0, help="of the faults")
    parser.add_argument("--bins", default="target/release", type=lambda p: Path(p).resolve())
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    cores: queue.Queue[int] = queue.Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def on_a_core(bug: Injected) -> Result:
        core = cores.get()
        try:
            return measure(bug, core, args)
        finally:
            cores.put(core)

    with ThreadPoolExecutor(cores.qsize()) as threads:
        laid = (subjects.lay_out(subjects.SUBJECTS[name], args.work) for name in args.subject)
        injected = list(threads.map(lambda subject: inject(subject, args), laid))
        bugs = list(threads.map(on_a_core, [bug for group in injected for bug in group]))
    if args.task == "conditions":
        print_table(bugs, ["mwu", "mwu+conditions"])
        return 0
    print_table(bugs, VARIANTS)
    print_table([bug for bug in bugs if bug["edits"] > 1], [*VARIANTS, "mwu-archive"])
    print_pool(bugs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
