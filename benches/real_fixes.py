#!/usr/bin/env python3
"""Replay the latest bug fixes of real projects, without choosing among them.

A fix is a commit whose subject speaks of one, that changes a test and at most ten lines of source,
and whose tests fail before it and pass after.

  repair       gives `mwrepair repair` the parent, its history and the new tests. With --keep, it
               leaves each report there, beside upstream's diff and pytest's output
  locate       gives `mwrepair locate` the same. The rank is that of the best
               line within one line of the fix, and ties count against it. With --keep, it
               leaves the suspects there
  hints        gives `mwrepair repair` the same, and as a hint the fix with one slip in a new line.
               It also tries without the hint
  regressions  takes the fix out again inside the next commit that does other work on its file, and
               gives `mwrepair repair` that history

A repair is `same` if its files have upstream's syntax trees, but for docstrings. The PATH's
`python` needs pytest and the projects' dependencies. Tests run with no network.

For C, Java or Rust, give --suffix and --test. A fix then need not change a test, all tests must
pass with it, and `same` means the same text but for white space.

Build first: cargo build --release -p mwrepair
"""

import argparse
import ast
import itertools
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from try_repair import OFFLINE

FIX = re.compile(r"\b(fix|bug|crash|regress|incorrect|wrong|broken|handle)", re.I)
TEST = re.compile(r"(^|/)(tests?/|test_|conftest\.py)|(^|[/_])tests?\.\w+$")
NOT_SOURCE = re.compile(r"(^|/)(docs?|examples?|scripts?|benchmarks?)/|^setup\.py$")
PYTEST = "PYTHONPATH=src:. python -B -m pytest -p no:cacheprovider -o addopts= --tb=short"
MOST_LINES = 10
SLIPS = [(" == ", " != "), (" != ", " == "), (" and ", " or "), (" or ", " and "), ("not ", "")]
SLIPS += [(" + ", " - "), (" - ", " + "), (" < ", " <= "), (" > ", " >= "), (" is ", " is not ")]
SLIPS += [("True", "False"), ("False", "True"), ("(0", "(1"), ("[0", "[1"), (" 1", " 2")]

# The syntax trees of the right files, and the tests that fail without the fix.
Bug = tuple[list[str], list[str]]


@dataclass
class Fix:
    repo: Path
    commit: str
    sources: list[str]
    tree: Path
    args: argparse.Namespace

    @property
    def name(self) -> str:
        return f"{self.repo.name}-{self.commit}"

    def git(self, *argv: str, given: str | None = None) -> str:
        return git(self.tree, *argv, given=given)

    def diff(self, *flags: str) -> str:
        return git(self.repo, "show", "--format=", *flags, self.commit, "--", *self.sources)

    def trees(self) -> list[str]:
        return [syntax(self.tree / name) for name in self.sources]

    def pytest(self, *words: str) -> "subprocess.CompletedProcess[str]":
        argv = ["timeout", "-k5", self.args.suite_limit, *OFFLINE, f"{PYTEST} {shlex.join(words)}"]
        return subprocess.run(argv, cwd=self.tree, capture_output=True, text=True, check=False)

    def results(self, outcome: str) -> set[str]:
        done = self.pytest("-v")
        if done.returncode not in (0, 1):
            return set()
        return set(re.findall(rf"^(\S+::.+?) {outcome} +\[", done.stdout, re.M))

    def take_out(self) -> Bug | None:
        """Undoes it in the working tree."""
        if self.args.test:
            return self.take_out_of_whole_suite()
        passing = self.results("PASSED")
        right = self.trees() if passing else []
        self.git("apply", "--reverse", "-C1", "-", given=self.diff())
        targets = sorted(self.results("FAILED") & passing) if passing else []
        return (right, targets) if targets else None

    def succeeds(self, command: str, *, offline: bool = True) -> bool:
        shell = OFFLINE if offline else ["sh", "-c"]
        argv = ["timeout", "-k5", self.args.suite_limit, *shell, command]
        return subprocess.run(argv, cwd=self.tree, capture_output=True, check=False).returncode == 0

    def take_out_of_whole_suite(self) -> Bug | None:
        prepare, build, test = self.args.prepare, self.args.build, self.args.test
        if not (self.succeeds(prepare, offline=False) and self.succeeds(f"{build} && {test}")):
            return None
        right = self.trees()
        self.git("apply", "--reverse", "-C1", "-", given=self.diff())
        is_bug = self.trees() != right and self.succeeds(build) and not self.succeeds(test)
        return (right, []) if is_bug else None

    def run(self, targets: list[str], *argv: str) -> str:
        args = self.args
        flags = [f"--build={args.build}"] if args.test else []
        flags += [f"--test={args.test or PYTEST}"]
        flags += [f"--out={self.tree}.out", f"--time-limit={args.time_limit}"]
        flags += [f"--target={name}" for name in targets] + args.flag
        done = subprocess.run(
            [args.bin, *argv, self.tree, *flags], capture_output=True, text=True, check=False
        )
        if done.returncode > 1:
            print(done.stderr[-400:])
        return done.stdout

    def repair(self, bug: Bug, *flags: str) -> str:
        patch = self.run(bug[1], "repair", "--apply", *flags)
        if patch and self.trees() != bug[0]:
            print(self.diff(), patch, sep="\nbut:\n")
            return "passes"
        return "same" if patch else "none"


def git(where: Path, *argv: str, given: str | None = None) -> str:
    name = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    done = subprocess.run(
        ["git", *name, "-C", where, *argv],
        input=given, capture_output=True, text=True, errors="replace", check=False,
    )
    return done.stdout


def syntax(path: Path) -> str:
    text = path.read_bytes() if path.exists() else b""
    if path.suffix != ".py":
        return repr(b"".join(text.split()))
    tree = ast.parse(text)
    for node in ast.walk(tree):
        holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
        if isinstance(node, holders) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


def small_fixes(repo: Path, suffix: str, *, needs_test: bool) -> Iterator[tuple[str, list[str]]]:
    for line in git(repo, "log", "--no-merges", "--format=%h %s").splitlines():
        commit, _, subject = line.partition(" ")
        if not FIX.search(subject):
            continue
        files = git(repo, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).splitlines()
        code = (name for name in files if name.endswith(suffix))
        sources = [name for name in code if not TEST.search(name) and not NOT_SOURCE.search(name)]
        if sources and (not needs_test or any(map(TEST.search, files))):
            diff = git(repo, "show", "--format=", commit, "--", *sources)
            if 0 < len(re.findall(r"^[-+](?![-+]{2}) *[^#\s]", diff, re.M)) <= MOST_LINES:
                yield commit, sources


def before_the_fix(fix: Fix) -> Bug | None:
    fix.git("checkout", "-q", fix.commit)
    known = fix.args.cache and fix.args.cache / f"{fix.name}.json"
    if known and known.exists():
        bug: Bug | None = json.loads(known.read_text())
        fix.git("apply", "--reverse", "-C1", "-", given=fix.diff())
    else:
        bug = fix.take_out()
        if known:
            known.write_text(json.dumps(bug))
    fix.git("reset", "-q", f"{fix.commit}^")
    return bug


def repair(fix: Fix) -> list[str] | None:
    if not (bug := before_the_fix(fix)):
        return None
    failure = fix.pytest("-q", *bug[1][:3]).stdout if fix.args.keep and bug[1] else ""
    verdict, report = fix.repair(bug), Path(f"{fix.tree}.out", "report.json")
    if fix.args.keep and report.exists():
        shutil.copy(report, fix.args.keep / f"{fix.name}.json")
        (fix.args.keep / f"{fix.name}.upstream").write_text(fix.diff())
        (fix.args.keep / f"{fix.name}.failure").write_text(failure)
    return [verdict]


def changed_lines(diff: str) -> set[tuple[str, int]]:
    """The lines within one of a hunk of a diff that has no context."""
    changed, path = set(), ""
    for line in diff.splitlines():
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/")
        elif hunk := re.match(r"@@ -(\d+)(?:,(\d+))?", line):
            start, count = int(hunk[1]), int(hunk[2] or 1)
            changed |= {(path, number) for number in range(start - 1, start + max(count, 1) + 1)}
    return changed


def rank(suspects: list[dict[str, Any]], key: str, diff: str) -> int | None:
    changed = changed_lines(diff)
    scores = [it[key] for it in suspects if (it["path"], it["line"]) in changed]
    return sum(it[key] >= max(scores) for it in suspects) if scores else None


def locate(fix: Fix) -> list[str] | None:
    if not (bug := before_the_fix(fix)):
        return None
    suspects = json.loads(fix.run(bug[1], "locate", "--json", "--top=1000000") or "[]")
    if fix.args.keep:
        (fix.args.keep / f"{fix.name}.suspects").write_text(json.dumps(suspects))
        (fix.args.keep / f"{fix.name}.hunks").write_text(fix.diff("-U0"))
    keys = {"locate": "score", "Ochiai": "coverage"}
    ranks = {name: rank(suspects, key, fix.diff("-U0")) for name, key in keys.items()}
    print(ranks, end=" ")
    within = itertools.product(ranks.items(), (1, 5, 10))
    return [f"{name}, top {top}" for (name, place), top in within if place and place <= top]


def hints(fix: Fix) -> list[str] | None:
    lines = fix.diff().splitlines(keepends=True)
    added = [at for at, line in enumerate(lines) if re.match(r"\+(?!\+\+) *[^#\s]", line)]
    slips = [(at, *slip) for at in added for slip in SLIPS if slip[0] in lines[at].split("#")[0]]
    if not slips or not (bug := before_the_fix(fix)):
        return None
    random.Random(fix.commit).shuffle(slips)
    # A slip that no test notices, or that does not parse, is passed over.
    for at, right, wrong in slips[:3]:
        hint = "".join([*lines[:at], lines[at].replace(right, wrong, 1), *lines[at + 1 :]])
        fix.git("apply", "-", given=hint)
        is_noticed = bool(fix.results("FAILED") & set(bug[1]))
        fix.git("apply", "--reverse", "-", given=hint)
        if is_noticed:
            path = fix.tree.with_name("hint.diff")
            path.write_text(hint)
            alone = "passes" if fix.run(bug[1], "repair", "--no-history") else "none"
            hinted = fix.repair(bug, "--no-history", f"--hint={path}")
            return [f"{hinted} with the hint, {alone} alone"]
    return None


def regressions(fix: Fix) -> list[str] | None:
    flags = ["--no-merges", "--reverse", "--ancestry-path", f"{fix.commit}..HEAD"]
    later = git(fix.repo, "rev-list", *flags, "--", *fix.sources).split()
    if not later:
        return None
    fix.git("checkout", "-q", later[0])
    if not (bug := fix.take_out()):
        return None
    fix.git("commit", "-qa", "--amend", "--no-edit")
    return [fix.repair(bug)]


TASKS = {"repair": repair, "locate": locate, "hints": hints, "regressions": regressions}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("repo", nargs="+", type=lambda p: Path(p).absolute(), help="a git checkout")
    parser.add_argument("--count", type=int, default=6, help="fixes of each project")
    parser.add_argument("--suffix", default=".py", help="of the source files")
    parser.add_argument("--prepare", default="true", help="a command that may use the network")
    parser.add_argument("--build", default="true")
    parser.add_argument("--test")
    parser.add_argument("--time-limit", type=int, default=120, help="seconds for each")
    parser.add_argument("--suite-limit", default="120", help="seconds; slower fixes are left out")
    parser.add_argument("--keep", type=Path, help="a folder")
    parser.add_argument("--cache", type=Path, help="a folder that remembers which tests fail")
    parser.add_argument("--bin", default="target/release/mwrepair", type=os.path.abspath)
    parser.add_argument("--flag", action="append", default=[], help="as in --flag=--no-history")
    args = parser.parse_args()
    os.environ["COLUMNS"] = "400"
    tally: Counter[str] = Counter()
    for repo in args.repo:
        wanted = tally["fixes"] + args.count
        fixes = small_fixes(repo, args.suffix, needs_test=not args.test)
        for commit, sources in itertools.islice(fixes, 4 * args.count):
            with tempfile.TemporaryDirectory() as work:
                git(Path(work), "clone", "-q", "--no-checkout", "--shared", str(repo), "tree")
                marks = TASKS[args.task](Fix(repo, commit, sources, Path(work, "tree"), args))
            if marks is not None:
                tally.update(["fixes", *marks])
                print(repo.name, commit, *marks[:1], flush=True)
            if tally["fixes"] == wanted:
                break
    for mark, count in sorted(tally.items()):
        print(f"{mark}: {count}")


if __name__ == "__main__":
    main()
