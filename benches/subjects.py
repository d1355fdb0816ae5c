#!/usr/bin/env python3
"""Check the fast path, and the whole search, on real projects whose tests pass.

A subject is a name in subjects.toml, or the folder of a checkout with its dependencies installed.
A checkout gets no flags: its commands are guessed. Faults are written into it, and taken out again.

  verdicts   runs random edits on the fast path and the plain one; all must get the same verdict.
             It also takes the bugs of real-bugs.toml, where every third edit is a likely one
  repairs    injects random one-edit faults that a test notices and the operators can undo, and
             runs `mwrepair repair` on each; four in five must be repaired within the time limit
  speed      injects the first of those faults, and times 2,000 candidates on one core, set-up
             included, beside one rebuild and one run of the tests
  landscape  runs `mwrepair landscape` with the paper's operators, on up to 80 edits. The picture
             is left in --work

Build first: cargo build --release -p mwrepair -p benches --bins --example subjects
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import materialise
import try_repair
from try_repair import Bug, Fault

MANIFEST = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text())
SUBJECTS: dict[str, dict[str, Any]] = {subject["id"]: subject for subject in MANIFEST["subject"]}
BUGS = try_repair.load(Path(__file__).with_name("real-bugs.toml"), [])
LEAST_SPEED_UP = 100


def lay_out(subject: dict[str, Any], work: Path) -> Bug:
    """Unpacks, configures and builds it, unless `work` holds it already."""
    bug = Bug(subject, work / subject["id"], try_repair.environment(work))
    steps = ["build"]
    if not bug.tree.exists():
        archive = materialise.obtain(subject, "", try_repair.CACHE / "archives")
        materialise.unpack(archive, bug.tree)
        steps.insert(0, "configure")
    for step in steps:
        status, output = bug.shell(subject[step])
        if status != 0:
            raise SystemExit(f"{subject['id']}: {step} failed:\n{output[-2000:]}")
    return bug


def guess(folder: Path, args: argparse.Namespace) -> Bug:
    """A checkout, with the commands that `mwrepair` would choose."""
    argv = [str(args.bins / "examples" / "subjects"), "guess", str(folder)]
    commands = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    spec = {"id": folder.name, "source": ["."], "guess": True, **commands}
    return Bug(spec, folder, try_repair.environment(folder))


def find(name: str, scratch: Path, args: argparse.Namespace) -> Bug:
    if name in SUBJECTS:
        return lay_out(SUBJECTS[name], args.work)
    if name in BUGS:
        return try_repair.lay_real_bug(BUGS[name], scratch / name)
    return guess(Path(name).resolve(), args)


def ask_driver(task: str, wanted: str, bug: Bug, args: argparse.Namespace) -> list[dict[str, Any]]:
    numbers = [wanted, str(args.seed), str(args.jobs)]
    project = [str(bug.tree), bug.spec.get("build", ""), bug.spec["test"], *bug.spec["source"]]
    project += [flag for flag in bug.flags if flag.startswith("--target=")]
    argv = [str(args.bins / "examples" / "subjects"), task, *numbers, *project]
    done = subprocess.run(argv, env=bug.env, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def verdicts(bug: Bug, args: argparse.Namespace) -> bool:
    results = ask_driver("verdicts", str(args.count), bug, args)
    differing = [result for result in results if not result["agrees"]]
    for result in differing:
        print(f"  fast: {result['fast']}, plain: {result['plain']}: {result['edit']}")
    safe = [result for result in results if result["plain"]["safe"]]
    repairs = [result for result in safe if result["plain"]["fixes"]]
    lost = sum(not result["agrees"] for result in repairs)
    print(
        f"{bug.spec['id']}: {len(results) - len(differing)} of {len(results)} agree;",
        f"{len(safe)} are safe and {len(repairs)} are repairs, of which {lost} are lost",
    )
    return not differing and len(results) == args.count


@contextlib.contextmanager
def with_fault(bug: Bug, fault: dict[str, Any]) -> Iterator[dict[Path, bytes]]:
    """Gives the source as it was, and puts that back afterwards."""
    roots = [bug.tree / source for source in bug.spec["source"]]
    saved = {path: path.read_bytes() for root in roots for path in try_repair.code_in(root)}
    try:
        try_repair.apply_patch(bug, fault["diff"].encode())
        yield saved
    finally:
        for path, text in saved.items():
            if path.read_bytes() != text:
                path.write_bytes(text)
        bug.shell(bug.spec["build"])


def repair(bug: Bug, fault: dict[str, Any], args: argparse.Namespace) -> tuple[bool, str]:
    with with_fault(bug, fault) as saved, tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        tool, flags = args.bins / "mwrepair", [f"--jobs={args.jobs}", *args.flag]
        status, patch = try_repair.run_tool(bug, tool, Path(out), args.time_limit, flags)
        seconds = time.monotonic() - started
        report = json.loads(Path(out, "report.json").read_text())
        effort = f"{report['candidates']} candidates in {seconds:.0f} s"
        if status != 0:
            return False, f"{'a lead' if report.get('lead') else 'none'}, {effort}"
        try_repair.apply_patch(bug, patch)
        files = [bug.tree / name for name in fault["files"]]
        is_same = all(path.read_bytes().split() == saved[path].split() for path in files)
        if any(bug.shell(bug.spec[step])[0] != 0 for step in ("build", "test")):
            raise Fault("the tests fail with the patch")
        return seconds <= args.time_limit, f"{'undone' if is_same else 'passes'}, {effort}"


def faults(bug: Bug, args: argparse.Namespace) -> list[dict[str, Any]]:
    stored = args.work / f"{bug.spec['id']}-{args.count}-faults-{args.seed}.json"
    if not stored.exists():
        stored.write_text(json.dumps(ask_driver("bugs", ",".join("1" * args.count), bug, args)))
    return list(json.loads(stored.read_text()))


def repairs(bug: Bug, args: argparse.Namespace) -> bool:
    outcomes = []
    for number, fault in enumerate(faults(bug, args)):
        if args.only is None or number in args.only:
            try:
                is_repaired, line = repair(bug, fault, args)
            except Fault as error:
                is_repaired, line = False, f"FAULT {error}"
            print(f"  {number}: {line}: {fault['edit']}", flush=True)
            outcomes.append(is_repaired)
    print(f"{bug.spec['id']}: {sum(outcomes)} of {len(outcomes)} repaired")
    return 5 * sum(outcomes) >= 4 * len(outcomes)


def speed(bug: Bug, args: argparse.Namespace) -> bool:
    fault, cores = faults(bug, args)[0], os.sched_getaffinity(0)
    bug.spec["fix_file"] = fault["files"][0]
    os.sched_setaffinity(0, {max(cores)})
    with with_fault(bug, fault), tempfile.TemporaryDirectory() as out:
        tool = args.bins / "mwrepair"
        ratio, line, *_ = try_repair.speed_up(bug, tool, Path(out), args.time_limit, args.flag)
    os.sched_setaffinity(0, cores)
    print(f"{bug.spec['id']}: {line}", flush=True)
    return ratio >= LEAST_SPEED_UP


def landscape(bug: Bug, args: argparse.Namespace) -> bool:
    flags = [f"--{key}={bug.spec[key]}" for key in ("build", "test")]
    flags += [f"--source={source}" for source in bug.spec["source"]]
    flags += [f"--out={bug.tree}.out", f"--seed={args.seed}", f"--jobs={args.jobs}"]
    flags += ["--operators=paper", "--max-edits=80", "--time-limit=3600"]
    flags += [f"--trials={args.count}", f"--singles={20 * args.count}"]
    argv = [str(args.bins / "mwrepair"), "landscape", str(bug.tree), *flags]
    return subprocess.run(argv, env=bug.env, check=False).returncode == 0


TASKS = {
    "verdicts": (verdicts, 200),
    "repairs": (repairs, 10),
    "speed": (speed, 10),
    "landscape": (landscape, 20),
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("subject", nargs="+", help=f"a folder, or one of {', '.join(SUBJECTS)}")
    parser.add_argument("--count", type=int, help="edits, faults or trials (default: 200, 10, 20)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--time-limit", type=int, default=300, help="seconds for each repair")
    parser.add_argument("--only", type=int, nargs="*", help="the numbers of the faults to repair")
    parser.add_argument("--flag", action="append", default=[], help="as in --flag=--no-cache")
    parser.add_argument("--bins", default="target/release", type=lambda p: Path(p).resolve())
    parser.add_argument("--work", type=Path, help="keep the projects and the faults in this folder")
    args = parser.parse_args()
    task, usual_count = TASKS[args.task]
    args.count = args.count or usual_count
    with tempfile.TemporaryDirectory() as scratch:
        args.work = (args.work or Path(scratch)).resolve()
        args.work.mkdir(parents=True, exist_ok=True)
        passed = [task(find(name, Path(scratch), args), args) for name in args.subject]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
