#!/usr/bin/env python3
"""Replay the latest bug fixes of real projects, without choosing among them.

A fix is a commit whose subject speaks of one, that changes a test and at most ten lines of source,
and whose tests fail before it and pass after. These tasks take git checkouts:

  find         leaves each bug ready in a folder of its own, in --bugs. It passes over those that
               are there already
  hints        gives `mwrepair repair` the bug, and as a hint the fix with one slip in a new line.
               It also tries without the hint
  regressions  takes the fix out again inside the next commit that does other work on its file, and
               gives `mwrepair repair` that history

These take folders that `find` has filled, or single bugs in them, and do not change them:

  repair       gives `mwrepair repair` the parent, its history and the new tests. --keep gets the
               report as NAME.json, and NAME.patch if a patch is printed
  locate       gives `mwrepair locate` the same. The rank is that of the best line within one line
               of the fix, and ties count against it. --keep gets NAME.suspects

--keep also gets NAME.upstream, .hunks and .failure, and the run's status and standard error, as
NAME.TASK-status and NAME.TASK-errors.

A repair is `same` if its files have upstream's syntax trees, but for docstrings. The PATH's
`python` needs pytest and the projects' dependencies. Tests run with no network. If the whole suite
takes more than --quick seconds, or does not run, only the test files that the fix changes are run.

For other languages, give --suffix, --build and --test. All tests must then pass with the fix, and
`same` means the same text but for white space. For a slow suite, give --narrow too: a command that
gets the changed test files as its arguments, and prints the command that runs them.

Build first: cargo build --release -p mwrepair
"""

import argparse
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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fix_commits import SUFFIXES, Fix, git, small_fixes
from fix_replays import PYTEST, Bug, NoReplay, Replayer, syntax
from try_repair import OFFLINE

SLIPS = [(" == ", " != "), (" != ", " == "), (" and ", " or "), (" or ", " and "), ("not ", "")]
SLIPS += [(" + ", " - "), (" - ", " + "), (" < ", " <= "), (" > ", " >= "), (" is ", " is not ")]
SLIPS += [("True", "False"), ("False", "True"), ("(0", "(1"), ("[0", "[1"), (" 1", " 2")]

# A bug's name, and what to count it as. The first mark is printed.
Result = tuple[str, list[str]]


def keep(args: argparse.Namespace, home: Path, kind: str, text: str) -> None:
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
        (args.keep / f"{home.name}.{kind}").write_text(text)


def mwrepair(args: argparse.Namespace, home: Path, task: str, *more: str) -> tuple[int, str]:
    """Its status and what it prints."""
    bug = Bug.load(home)
    flags = [f"--build={bug.build}"] if bug.build else []
    flags += [f"--test={bug.test}", f"--time-limit={args.time_limit}"]
    flags += [f"--target={name}" for name in bug.targets] + [*more, *args.flag]
    with tempfile.TemporaryDirectory() as work:
        command = shlex.join([args.bin, task, str(home / "tree"), f"--out={work}/out", *flags])
        # With a cache of its own, no run gains from an earlier one's set-up.
        done = subprocess.run(
            [*OFFLINE, command], env=os.environ | {"XDG_CACHE_HOME": f"{work}/cache"},
            stdin=subprocess.DEVNULL, capture_output=True, check=False,
        )
        if task == "repair" and (report := Path(work, "out/report.json")).exists():
            keep(args, home, "json", report.read_text())
    errors = done.stderr.decode(errors="replace")
    keep(args, home, f"{task}-status", f"{done.returncode}\n")
    keep(args, home, f"{task}-errors", errors)
    for kind in "upstream", "hunks", "failure":
        keep(args, home, kind, (home / kind).read_text())
    if done.returncode not in (0, 1) and not args.keep:
        print(errors[-400:])
    return done.returncode, done.stdout.decode(errors="replace")


def is_upstreams(home: Path, patch: str) -> bool:
    right = Bug.load(home).right
    with tempfile.TemporaryDirectory() as work:
        for name in right:
            Path(work, name).parent.mkdir(parents=True, exist_ok=True)
            if (home / "tree" / name).exists():
                shutil.copy(home / "tree" / name, Path(work, name))
        git(Path(work), "apply", "-", given=patch)
        return all(syntax(Path(work, name)) == it for name, it in right.items())


def repair(args: argparse.Namespace, home: Path, *flags: str) -> list[str]:
    status, patch = mwrepair(args, home, "repair", *flags)
    if not patch:
        return ["none" if status == 1 else "error"]
    keep(args, home, "patch", patch)
    if is_upstreams(home, patch):
        return ["same"]
    if not args.keep:
        print((home / "upstream").read_text(), patch, sep="\nbut:\n")
    return ["passes"]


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


def locate(args: argparse.Namespace, home: Path) -> list[str]:
    _, printed = mwrepair(args, home, "locate", "--json", "--top=1000000")
    keep(args, home, "suspects", printed or "[]")
    if not printed:
        return ["error"]
    suspects, hunks = json.loads(printed), (home / "hunks").read_text()
    keys = {"locate": "score", "Ochiai": "coverage"}
    ranks = {name: rank(suspects, key, hunks) for name, key in keys.items()}
    within = itertools.product(ranks.items(), (1, 5, 10))
    marks = [f"{name}, top {top}" for (name, place), top in within if place and place <= top]
    return marks or ["not in the top 10"]


def find(args: argparse.Namespace, replayer: Replayer, fix: Fix, _: Path) -> list[str]:
    home = args.bugs / fix.name
    if not (home / "bug.json").exists():
        shutil.rmtree(home, ignore_errors=True)
        try:
            replayer.replay(fix, home, fix.commit)
        except NoReplay:
            shutil.rmtree(home)
            raise
    return ["ready"]


def hints(args: argparse.Namespace, replayer: Replayer, fix: Fix, home: Path) -> list[str]:
    lines = fix.diff.splitlines(keepends=True)
    added = [at for at, line in enumerate(lines) if re.match(r"\+(?!\+\+) *[^#\s]", line)]
    slips = [(at, *slip) for at in added for slip in SLIPS if slip[0] in lines[at].split("#")[0]]
    if not slips:
        raise NoReplay("no slip fits it", "")
    bug, tree = replayer.replay(fix, home, fix.commit), home / "tree"
    random.Random(fix.commit).shuffle(slips)
    # A slip that no test notices, or that does not parse, is passed over.
    for at, right, wrong in slips[:3]:
        hint = "".join([*lines[:at], lines[at].replace(right, wrong, 1), *lines[at + 1 :]])
        git(tree, "apply", "-", given=hint)
        failing = replayer.run_tests(tree, bug.test, replayer.limit).tests("FAILED")
        git(tree, "apply", "--reverse", "-", given=hint)
        if failing & set(bug.targets):
            (home / "hint.diff").write_text(hint)
            alone = "passes" if mwrepair(args, home, "repair", "--no-history")[1] else "none"
            [hinted] = repair(args, home, "--no-history", f"--hint={home}/hint.diff")
            return [f"{hinted} with the hint, {alone} alone"]
    raise NoReplay("no test notices a slip", "")


def regressions(args: argparse.Namespace, replayer: Replayer, fix: Fix, home: Path) -> list[str]:
    flags = ["--no-merges", "--reverse", "--ancestry-path", f"{fix.commit}..HEAD"]
    later = git(fix.repo, "rev-list", *flags, "--", *fix.sources).split()
    if not later:
        raise NoReplay("no later commit changes its files", "")
    replayer.replay(fix, home, later[0])
    git(home / "tree", "read-tree", later[0])
    git(home / "tree", "commit", "-qa", "-C", later[0])
    return repair(args, home)


ON_CHECKOUTS = {"find": find, "hints": hints, "regressions": regressions}
ON_BUGS = {"repair": repair, "locate": locate}


def latest_fixes(args: argparse.Namespace, repo: Path) -> Iterator[Result]:
    replayer = Replayer(
        args.prepare, args.build, args.test, args.narrow, args.quick, args.suite_limit
    )
    fixes = small_fixes(repo, args.suffix, args.within, needs_test=not args.old_tests)
    for fix in itertools.islice(fixes, args.tries or 4 * args.count):
        try:
            with tempfile.TemporaryDirectory() as work:
                marks = ON_CHECKOUTS[args.task](args, replayer, fix, Path(work, fix.name))
        except NoReplay as refusal:
            why, output = refusal.args
            print(f"{fix.name} is left out: {why}", flush=True)
            keep(args, Path(fix.name), "left-out", f"{why}\n{output}")
        else:
            yield fix.name, marks


def results(args: argparse.Namespace) -> Iterator[Result]:
    if args.task in ON_CHECKOUTS:
        for repo in args.folder:
            yield from itertools.islice(latest_fixes(args, repo), args.count)
        return
    places = (it for folder in args.folder for it in (folder, *sorted(folder.iterdir())))
    homes = [it for it in places if (it / "bug.json").exists()]
    task: Any = ON_BUGS[args.task]
    with ThreadPoolExecutor(args.jobs) as pool:
        yield from pool.map(lambda home: (home.name, task(args, home)), homes)


def absolute(path: str) -> Path:
    return Path(path).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=[*ON_CHECKOUTS, *ON_BUGS])
    parser.add_argument("folder", nargs="+", type=absolute, help="a git checkout, or bugs")
    parser.add_argument("--keep", type=Path, help="a folder; it also gets why a fix is left out")
    add = parser.add_argument_group("finding").add_argument
    add("--bugs", type=absolute, default="target/bugs", help="a folder")
    add("--count", type=int, default=6, help="fixes of each project")
    add("--tries", type=int, help="commits of each project; by default four times --count")
    add("--suffix", default=".py", choices=SUFFIXES, help="of the source files")
    add("--within", default=".", help="the folder of the source that the commands test")
    add("--old-tests", action="store_true", help="a fix need not change a test")
    add("--prepare", default="true", help="a command that may use the network")
    add("--build", default="")
    add("--test", default="", help=f"by default {PYTEST}")
    add("--narrow", default="")
    add("--quick", type=float, default=4, help="seconds; a slower suite is narrowed")
    add("--suite-limit", type=float, default=120, help="seconds; slower fixes are left out")
    add = parser.add_argument_group("running").add_argument
    add("--bin", default="target/release/mwrepair", type=os.path.abspath)
    add("--flag", action="append", default=[], help="as in --flag=--no-history")
    add("--time-limit", type=int, default=120, help="seconds for each")
    add("--jobs", type=int, default=1, help="bugs at once, for repair and locate")
    args = parser.parse_args()
    os.environ["COLUMNS"] = "400"
    tally: Counter[str] = Counter()
    for name, marks in results(args):
        tally.update(["fixes", *marks])
        print(name, marks[0], flush=True)
    for mark, count in sorted(tally.items()):
        print(f"{mark}: {count}")


if __name__ == "__main__":
    main()
