"""Take a fix out of its project, and leave the bug in a folder.

  tree      the project without the fix and with the new tests, built, on the parent's history.
            It borrows the checkout's git objects, and a build may name its path, so move neither
  bug.json  the commands, the failing tests, and what tells upstream's source from any other
  upstream  the fix, as a diff
  hunks     the same with no context
  failure   what the failing tests print
"""

import ast
import hashlib
import json
import re
import shlex
import subprocess
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fix_commits import Fix, git
from try_repair import OFFLINE

PYTEST = "PYTHONPATH=src:. python -B -m pytest -p no:cacheprovider -o addopts= --tb=short"
TIMED_OUT = (124, 137, -9)


class NoReplay(Exception):
    """Says why a fix gives no bug."""


@dataclass
class Bug:
    build: str
    test: str
    targets: list[str]  # if none, every test that fails
    right: dict[str, str]  # the `syntax` of each file that upstream changed
    seconds: dict[str, float]

    @staticmethod
    def load(home: Path) -> "Bug":
        return Bug(**json.loads((home / "bug.json").read_text()))


@dataclass
class Run:
    status: int
    output: str
    seconds: float

    def tests(self, outcome: str) -> set[str]:
        """Those of `pytest -v`."""
        found = re.findall(rf"^(\S+::.+?) {outcome} +\[", self.output, re.M)
        return set(found) if self.status in (0, 1) else set()


def shell(tree: Path, command: str, limit: float, *, offline: bool = True) -> Run:
    argv = ["timeout", "-k5", str(limit), *(OFFLINE if offline else ["sh", "-c"]), command]
    start = time.monotonic()
    done = subprocess.run(
        argv, cwd=tree, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, errors="replace", check=False,
    )
    return Run(done.returncode, done.stdout, round(time.monotonic() - start, 1))


def syntax(path: Path) -> str:
    """A hash that is blind to layout, and in Python to comments and docstrings."""
    text = path.read_bytes() if path.exists() else b""
    if path.suffix != ".py":
        return hashlib.sha256(b"".join(text.split())).hexdigest()
    tree = ast.parse(text)
    for node in ast.walk(tree):
        holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
        if isinstance(node, holders) and ast.get_docstring(node) is not None:
            del node.body[0]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def check_out(repo: Path, commit: str, tree: Path) -> None:
    """The files are the commit's, but HEAD is its parent and there is no other ref."""
    tree.mkdir(parents=True)
    git(tree, "init", "-q")
    objects = git(repo, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (tree / ".git/objects/info/alternates").write_text(objects)
    git(tree, "update-ref", "HEAD", f"{commit}^")
    # In two steps, so that a file that a partial clone lacks does not cost the whole index.
    git(tree, "read-tree", commit)
    git(tree, "checkout-index", "--all", "--index")


@dataclass
class Replayer:
    """Replays the fixes of one project. With no `test`, it uses pytest."""

    prepare: str
    build: str
    test: str
    narrow: str
    quick: float
    limit: float
    is_slow: bool = field(default=False, init=False)

    def narrow_test(self, tree: Path, fix: Fix) -> str:
        files = [name for name in fix.tests if (tree / name).exists()]
        if self.narrow:
            done = shell(tree, f"{self.narrow} {shlex.join(files)}", self.limit)
            return done.output.strip() if done.status == 0 else ""
        modules = [it for it in files if re.search(r"(?<!conf)test[^/]*\.py$", it)]
        return f"{PYTEST} {shlex.join(modules)}" if modules and not self.test else ""

    def run_tests(self, tree: Path, test: str, limit: float) -> Run:
        return shell(tree, test if self.test else f"{test} -v --tb=no", limit)

    def works(self, run: Run) -> bool:
        """Only pytest's tests are told apart, so only there may some fail with the fix."""
        return run.status == 0 if self.test else bool(run.tests("PASSED"))

    def choose_test(self, tree: Path, fix: Fix) -> tuple[str, Run]:
        whole, narrow = self.test or PYTEST, self.narrow_test(tree, fix)
        if narrow and not self.is_slow:
            run = self.run_tests(tree, whole, self.quick)
            self.is_slow = run.status in TIMED_OUT
            if self.works(run):
                return whole, run
        run = self.run_tests(tree, narrow or whole, self.limit)
        if not self.works(run):
            why = "are slow" if run.status in TIMED_OUT else "do not pass with the fix"
            raise NoReplay(f"its tests {why}", run.output)
        return narrow or whole, run

    def make(self, tree: Path, when: str) -> float:
        run = shell(tree, self.build or "true", 5 * self.limit)
        if run.status:
            raise NoReplay(f"it does not build {when} the fix", run.output)
        return run.seconds

    def replay(self, fix: Fix, home: Path, commit: str) -> Bug:
        """Takes the fix out of `commit`, which is the fix itself or a later one."""
        tree = home / "tree"
        check_out(fix.repo, commit, tree)
        if (run := shell(tree, self.prepare, 5 * self.limit, offline=False)).status:
            raise NoReplay("it cannot be prepared", run.output)
        first_build = self.make(tree, "with")
        test, fixed = self.choose_test(tree, fix)
        right = {name: syntax(tree / name) for name in fix.sources}
        git(tree, "apply", "--reverse", "-C1", "-", given=fix.diff)
        if all(syntax(tree / name) == it for name, it in right.items()):
            raise NoReplay("the fix cannot be taken out", "")
        rebuild = self.make(tree, "without")
        buggy = self.run_tests(tree, test, self.limit)
        targets = [] if self.test else sorted(buggy.tests("FAILED") & fixed.tests("PASSED"))
        if not (buggy.status if self.test else targets):
            raise NoReplay("no test fails without the fix", buggy.output)
        if targets:
            buggy = shell(tree, f"{PYTEST} -q {shlex.join(targets[:3])}", self.limit)
        (home / "failure").write_text(buggy.output)
        # The index still has the fix. -R also exchanges the prefixes.
        forwards = ["diff", "-R", "--src-prefix=b/", "--dst-prefix=a/"]
        for name, context in ("upstream", "-U3"), ("hunks", "-U0"):
            (home / name).write_text(git(tree, *forwards, context, "--", *fix.sources))
        git(tree, "read-tree", "HEAD")
        seconds = {"build": first_build, "rebuild": rebuild, "test": fixed.seconds}
        bug = Bug(self.build, test, targets, right, seconds)
        (home / "bug.json").write_text(json.dumps(asdict(bug), indent=1))
        return bug
