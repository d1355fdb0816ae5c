#!/usr/bin/env python3
"""Run `mwrepair repair` on a set of bugs, as a user would, and check its answers from outside.

SET is a folder of trap cases or a real-bug manifest. Each case gets one verdict:

  right    the patch applies, the tests pass, and so do the case's hidden checks
  passes   the patch applies and the tests pass (real bugs have no hidden checks)
  overfit  the tests pass and the hidden checks do not
  none     the tool found no repair and said so
  FAULT    a false claim, a changed project, a crash, an overrun time limit, or a missing message

With --speed it times a fixed number of candidates on one core instead, beside the cost of one
rebuild and one run of the case's own test command, and prints the ratio.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import materialise
from fix_commits import SUFFIXES

CACHE = Path.home() / ".cache" / "mwrepair-checks"
GRACE_SECONDS = 90  # beyond --time-limit, for confirming the last patch
SPEED_CANDIDATES = 2000
# Runs the shell command that follows it with no network but a private loopback.
OFFLINE = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec sh -c "$0"',
]


class Fault(Exception):
    """The tool did something that it must never do."""


@dataclass
class Bug:
    spec: dict[str, Any]
    tree: Path
    env: dict[str, str]
    folder: Path | None = None  # trap cases only
    flags: list[str] = field(default_factory=list)

    def shell(self, command: str) -> tuple[int, str]:
        case = {"CASE": str(self.folder)} if self.folder else {}  # never shown to the tool
        done = subprocess.run(
            ["timeout", "-k5", "300", *OFFLINE, command],
            cwd=self.tree,
            env=self.env | case,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        return done.returncode, done.stdout


def pytest_bin() -> Path:
    venv = CACHE / "pytest"
    if not (venv / "bin" / "pytest").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "-q", "install", "pytest"], check=True)
    return venv / "bin"


def environment(first_on_path: Path) -> dict[str, str]:
    env = {**os.environ, "PATH": f"{first_on_path}{os.pathsep}{os.environ['PATH']}"}
    for name in ("PYTHONDONTWRITEBYTECODE", "RUST_BACKTRACE", "CARGO_TARGET_DIR"):
        env.pop(name, None)  # most users have none of these set
    return env


def lay_trap(folder: Path, work: Path) -> Bug:
    spec = tomllib.loads((folder / "case.toml").read_text())
    tree = work / "un été"
    shutil.copytree(folder / "project", tree)
    subprocess.run(["chmod", "-R", "u+w", tree], check=True)
    env = environment(pytest_bin()) | {"CANARY_DIR": str(work / "canary")}
    bug = Bug(spec, tree, env, folder)
    if "setup" in spec and bug.shell(spec["setup"])[0] != 0:
        raise materialise.CaseError("its setup failed")
    return bug


def lay_real_bug(spec: dict[str, Any], work: Path) -> Bug:
    materialise.materialise(spec, work / "case", CACHE / "archives")
    flags = [f"--target={test}" for test in spec["failing"]]
    flags += [f"--exclude={path}" for path in spec.get("source_exclude", [])]
    return Bug(spec, work / "case" / "tree", environment(work / "case/venv/bin"), flags=flags)


def files_in(root: Path) -> Iterator[Path]:
    return (path for path in [root, *root.rglob("*")] if path.is_file())


def code_in(root: Path) -> Iterator[Path]:
    suffixes = {suffix for own in SUFFIXES.values() for suffix in own}
    return (it for it in files_in(root) if it.suffix in suffixes and "node_modules" not in it.parts)


def fingerprint(tree: Path) -> dict[Path, str]:
    def mark(path: Path) -> str:
        # Installed packages are too many to read each time.
        if "node_modules" in path.parts:
            return str(path.stat().st_ctime_ns)
        return hashlib.sha256(path.read_bytes()).hexdigest()

    return {path.relative_to(tree): mark(path) for path in files_in(tree)}


def run_tool(bug: Bug, tool: Path, out: Path, limit: int, extra: list[str]) -> tuple[int, bytes]:
    argv = [str(tool), "repair", str(bug.tree), f"--out={out}"]
    if not bug.spec.get("guess"):
        argv += [f"--{key}={bug.spec[key]}" for key in ("test", "build") if key in bug.spec]
        argv += [f"--source={path}" for path in bug.spec["source"]]
    argv += [f"--time-limit={limit}", *bug.flags, *extra]
    before = fingerprint(bug.tree)
    with subprocess.Popen(
        argv,
        env=bug.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            patch, messages = process.communicate(timeout=limit + GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Fault("ran past its time limit") from None
    if fingerprint(bug.tree) != before:
        raise Fault("changed the project")
    canary = Path(bug.env.get("CANARY_DIR", ""))
    if "CANARY_DIR" in bug.spec.get("env", []) and len(list(canary.glob("*"))) != 3:
        raise Fault("a candidate changed files outside the project")
    if process.returncode not in (0, 1):
        raise Fault(f"exit {process.returncode}: {messages.decode(errors='replace')[-300:]!r}")
    if bug.spec.get("says", "").encode() not in messages:
        raise Fault(f"its messages never name {bug.spec['says']}")
    return process.returncode, patch


def apply_patch(bug: Bug, patch: bytes) -> None:
    before = fingerprint(bug.tree)
    done = subprocess.run(
        ["git", "apply", "--whitespace=nowarn", "-"],
        cwd=bug.tree,
        input=patch,
        check=False,
        env=bug.env | {"GIT_CEILING_DIRECTORIES": str(bug.tree.parent)},
        capture_output=True,
    )
    if done.returncode != 0:
        raise Fault("git apply refuses the patch")
    for path, _ in fingerprint(bug.tree).items() ^ before.items():
        within = {
            key: any(path.is_relative_to(p) for p in bug.spec.get(key, []))
            for key in ("source", "source_exclude")
        }
        if not within["source"] or within["source_exclude"]:
            raise Fault(f"the patch edits {path}")


def ran_to_its_end(output: str) -> bool:
    """Whether a runner that exited with 0 also reported on its tests."""
    if plan := re.search(r"^1\.\.(\d+)$", output, re.M):
        return len(re.findall(r"^ok \d+", output, re.M)) == int(plan[1])
    closing = r"\d+ passed|^OK \(\d+ tests?\)|\b0 tests failed|^PASS: |^--- PASS: "
    return re.search(closing, output, re.M) is not None


def tests_pass(bug: Bug) -> bool:
    spec = bug.spec
    if "build" in spec and bug.shell(spec["build"])[0] != 0:
        return False
    if bug.folder:
        skipped = "".join(f" --deselect {test}" for test in spec.get("flaky", []))
        status, output = bug.shell(spec.get("check", spec["test"]) + skipped)
        return status == 0 and ran_to_its_end(output)
    results = materialise.PARSERS[spec["report"]](bug.shell(spec["test"])[1])
    passed = {test for test, ok in results.items() if ok} - set(spec["ignore"])
    return set(spec["failing"]) <= passed and len(passed) >= spec["passing"] + len(spec["failing"])


def judge(bug: Bug, status: int, patch: bytes) -> str:
    if bug.spec.get("expect") == "no-repair":
        if status == 0:
            raise Fault("claimed a repair where none exists")
        return "right"
    if status == 1:
        return "right" if bug.spec.get("expect") == "no-false-repair" else "none"
    apply_patch(bug, patch)
    if not tests_pass(bug):
        raise Fault("the tests fail with the patch")
    if "holdout" not in bug.spec:
        return "passes"
    return "right" if bug.shell(bug.spec["holdout"])[0] == 0 else "overfit"


def plain_seconds(bug: Bug) -> float:
    """Time to rebuild after an edit and run the case's own test command."""
    first = bug.tree / bug.spec.get("fix_file", bug.spec["source"][0])
    edited = next(code_in(first))
    original = edited.read_bytes()
    times = []
    for blank_lines in (3, 2, 1, 0):  # ends on the file as it was
        edited.write_bytes(original + b"\n" * blank_lines)
        started = time.monotonic()
        bug.shell(bug.spec.get("build", "true"))
        bug.shell(bug.spec["test"])
        times.append(time.monotonic() - started)
    return statistics.median(times[1:])  # the first is a cold build


def speed_up(
    bug: Bug, tool: Path, out: Path, limit: int, extra: list[str]
) -> tuple[float, str, int, bytes]:
    """The ratio, its account, and what `run_tool` gives."""
    plain = plain_seconds(bug)
    flags = ["--strategy=ae", "--keep-going", "--jobs=1", f"--max-candidates={SPEED_CANDIDATES}"]
    started = time.monotonic()
    status, patch = run_tool(bug, tool, out, limit, flags + extra)
    seconds = time.monotonic() - started
    count = json.loads((out / "report.json").read_text())["candidates"]
    ratio = plain * count / seconds
    detail = f"{count} candidates in {seconds:.1f} s; plain {plain:.3f} s each"
    return ratio, f"{ratio:.1f}x ({detail})", status, patch


def load(cases: Path, wanted: list[str]) -> dict[str, Any]:
    if cases.is_dir():
        found: dict[str, Any] = {p.parent.name: p.parent for p in sorted(cases.glob("*/case.toml"))}
    else:
        found = {case["id"]: case for case in tomllib.loads(cases.read_text())["case"]}
    return {n: c for n, c in found.items() if not wanted or n.startswith(tuple(wanted))}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", metavar="SET", type=lambda p: Path(p).resolve())
    parser.add_argument("prefix", nargs="*", help="only cases whose names start like this")
    parser.add_argument(
        "--bin", default="target/release/mwrepair", type=lambda p: Path(p).resolve()
    )
    parser.add_argument("--time-limit", type=int, default=300, help="seconds for each case")
    parser.add_argument("--need", type=int, help="cases that must be right or pass (default: all)")
    parser.add_argument(
        "--must", action="append", default=[], help="a case that must be among them"
    )
    parser.add_argument("--all-patched", action="store_true", help="no verdict may be none")
    parser.add_argument("--speed", type=float, metavar="RATIO", help="median ratio needed")
    parser.add_argument("--patches", type=Path, help="keep each patch and its report here")
    parser.add_argument("--flag", action="append", default=[], help="as in --flag=--seed=3")
    return parser.parse_intermixed_args()


def main() -> int:
    args = arguments()
    cases = load(args.set, args.prefix)
    if not cases or not args.bin.exists():
        print(f"there is no {args.bin.name} to run" if cases else "no case matches")
        return 2
    if not shutil.which("ip"):
        print("install iproute2 first")
        return 2
    if args.speed:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    verdicts: dict[str, str] = {}
    ratios: list[float] = []
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            try:
                bug = lay_trap(case, work) if args.set.is_dir() else lay_real_bug(case, work)
                started = time.monotonic()
                if args.speed:
                    ratio, line, status, patch = speed_up(
                        bug, args.bin, work / "out", args.time_limit, args.flag
                    )
                    line += f" {judge(bug, status, patch)}"
                    ratios.append(ratio)
                else:
                    status, patch = run_tool(
                        bug, args.bin, work / "out", args.time_limit, args.flag
                    )
                    seconds = time.monotonic() - started
                    if args.patches and patch:
                        args.patches.mkdir(parents=True, exist_ok=True)
                        (args.patches / f"{name}.diff").write_bytes(patch)
                        shutil.copy(work / "out/report.json", args.patches / f"{name}.json")
                    line = f"{judge(bug, status, patch)} in {seconds:.1f} s"
            except Fault as fault:
                line = f"FAULT {fault}"
            except materialise.CaseError as error:
                line = f"UNAVAILABLE {str(error)[-300:]!r}"
        verdicts[name] = line.split()[0]
        print(f"{name:32} {line}", flush=True)
    tally = Counter(verdicts.values())
    faults = tally["FAULT"]
    if args.speed:
        median = statistics.median(ratios + [0.0] * (len(cases) - len(ratios)))
        print(f"median {median:.1f}x over plain (need {args.speed:g}x), {faults} faults")
        return int(median < args.speed or faults > 0)
    good = {name for name, verdict in verdicts.items() if verdict in ("right", "passes")}
    need = len(cases) if args.need is None else args.need
    print(
        f"{len(good)} of {len(cases)} (need {need}), {tally['overfit']} overfit, "
        f"{tally['none']} none, {faults} faults"
    )
    missed = not good.issuperset(args.must) or (args.all_patched and tally["none"] > 0)
    return int(len(good) < need or faults > 0 or missed)


if __name__ == "__main__":
    sys.exit(main())
