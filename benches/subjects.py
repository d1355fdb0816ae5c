#!/usr/bin/env python3
"""Check the fast path, and the whole search, on the real projects of subjects.toml.

  verdicts   runs random edits on the fast path and the plain one; all must get the same verdict.
             It also takes the bugs of real-bugs.toml, where every third edit is a likely one
  repairs    injects random one-edit faults that a test notices and the operators can undo, and
             runs `mwrepair repair` on each; four in five must be repaired within the time limit
  landscape  runs `mwrepair landscape` with the paper's operators, on up to 80 edits. The picture
             is left in --work

Build first: cargo build --release -p mwrepair -p benches --bins --example subjects
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import materialise
import try_repair
from try_repair import Bug, Fault

MANIFEST = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text())
SUBJECTS: dict[str, dict[str, Any]] = {subject["id"]: subject for subject in MANIFEST["subject"]}
BUGS = try_repair.load(Path(__file__).with_name("real-bugs.toml"), [])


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


def repair(bug: Bug, fault: bytes, args: argparse.Namespace) -> tuple[bool, str]:
    """Leaves the source as it found it."""
    files = (path for source in bug.spec["source"] for path in (bug.tree / source).rglob("*"))
    files_and_sources = [*files, *(bug.tree / source for source in bug.spec["source"])]
    saved = {path: path.read_bytes() for path in files_and_sources if path.is_file()}
    try:
        try_repair.apply_patch(bug, fault)
        with tempfile.TemporaryDirectory() as out:
            started = time.monotonic()
            tool, flags = args.bins / "mwrepair", [f"--jobs={args.jobs}"]
            status, patch = try_repair.run_tool(bug, tool, Path(out), args.time_limit, flags)
            seconds = time.monotonic() - started
            report = json.loads(Path(out, "report.json").read_text())
        effort = f"{report['candidates']} candidates in {seconds:.0f} s"
        if status != 0:
            return False, f"none, {effort}"
        try_repair.apply_patch(bug, patch)
        if any(bug.shell(bug.spec[step])[0] != 0 for step in ("build", "test")):
            raise Fault("the tests fail with the patch")
        is_same = all(path.read_bytes().split() == text.split() for path, text in saved.items())
        return seconds <= args.time_limit, f"{'undone' if is_same else 'passes'}, {effort}"
    except Fault as error:
        return False, f"FAULT {error}"
    finally:
        for path, text in saved.items():
            if path.read_bytes() != text:
                path.write_bytes(text)
        bug.shell(bug.spec["build"])


def repairs(bug: Bug, args: argparse.Namespace) -> bool:
    stored = bug.tree.with_name(f"{bug.spec['id']}-{args.count}-faults-{args.seed}.json")
    if not stored.exists():
        stored.write_text(json.dumps(ask_driver("bugs", ",".join("1" * args.count), bug, args)))
    outcomes = []
    for number, fault in enumerate(json.loads(stored.read_text())):
        if args.only is None or number in args.only:
            is_repaired, line = repair(bug, fault["diff"].encode(), args)
            print(f"  {number}: {line}: {fault['edit']}", flush=True)
            outcomes.append(is_repaired)
    print(f"{bug.spec['id']}: {sum(outcomes)} of {len(outcomes)} repaired")
    return 5 * sum(outcomes) >= 4 * len(outcomes)


def landscape(bug: Bug, args: argparse.Namespace) -> bool:
    flags = [f"--{key}={bug.spec[key]}" for key in ("build", "test")]
    flags += [f"--source={source}" for source in bug.spec["source"]]
    flags += [f"--out={bug.tree}.out", f"--seed={args.seed}", f"--jobs={args.jobs}"]
    flags += ["--operators=paper", "--max-edits=80", "--time-limit=3600"]
    flags += [f"--trials={args.count}", f"--singles={20 * args.count}"]
    argv = [str(args.bins / "mwrepair"), "landscape", str(bug.tree), *flags]
    return subprocess.run(argv, env=bug.env, check=False).returncode == 0


TASKS = {"verdicts": (verdicts, 200), "repairs": (repairs, 10), "landscape": (landscape, 20)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("subject", nargs="+", choices=[*SUBJECTS, *BUGS])
    parser.add_argument("--count", type=int, help="edits, faults or trials (default: 200, 10, 20)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--time-limit", type=int, default=300, help="seconds for each repair")
    parser.add_argument("--only", type=int, nargs="*", help="the numbers of the faults to repair")
    parser.add_argument("--bins", default="target/release", type=lambda p: Path(p).resolve())
    parser.add_argument("--work", type=Path, help="keep the projects and the faults in this folder")
    args = parser.parse_args()
    task, usual_count = TASKS[args.task]
    args.count = args.count or usual_count
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        bugs = (
            lay_out(SUBJECTS[name], work)
            if name in SUBJECTS
            else try_repair.lay_real_bug(BUGS[name], Path(scratch, name))
            for name in args.subject
        )
        passed = [task(bug, args) for bug in bugs]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
