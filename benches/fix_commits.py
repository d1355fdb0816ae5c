"""Tell which commits of a project are small fixes, and which of their changes are to tests."""

import difflib
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FIX = re.compile(r"\b(fix|bug|crash|regress|incorrect|wrong|broken|handle)", re.I)
# A language goes by its first suffix.
SUFFIXES = {
    ".c": (".c", ".h"),
    ".cpp": (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".h"),
    ".go": (".go",),
    ".java": (".java",),
    ".js": (".js", ".mjs", ".cjs", ".jsx"),
    ".py": (".py",),
    ".rs": (".rs",),
    ".ts": (".ts", ".mts", ".cts", ".tsx"),
}
TEST = re.compile(
    r"(^|/)(tests?/|test_|conftest\.py)|(^|[/_])tests?\.\w+$"
    r"|(^|/)(__tests?__|__fixtures__|testdata)/|[.-](test|spec|test-d)\.[cm]?[jt]sx?$"
    r"|(^|/)spec/.*\.[cm]?[jt]sx?$|[tT]ests?(/.*)?\.(cpp|cc|cxx)$"
)
# Apart from TEST, which the corpus's list of fixes was made with.
C_OR_JAVA_TEST = re.compile(r"(^|/)(test[\w-]*\.[ch]|Test[A-Z]\w*\.java)$|Test(s|Case)?\.java$")
# A module or a function for tests, to the closing brace at its own indentation.
RUST_TEST = re.compile(
    r"^\n*( *)(?:#\[.*\n\1)*#\[(?:test|cfg\((?:all\()?test\b.*)\]\n(?:\1#\[.*\n)*"
    r"\1(?:pub\S* )?(?:mod|fn) .*\{\n(?:.*\n)*?\1\}\n",
    re.M,
)
NOT_SOURCE = re.compile(
    r"(^|/)(docs?|examples?|scripts?|benchmarks?)/|^setup\.py$"
    r"|(^|/)(dist|min|deno|deno_dist|single_include)/.*\.([cm]?[jt]s|hpp)$"
    r"|\.(d|min|config)\.[cm]?[jt]s$"
)
CHANGED_PYTHON = re.compile(r"^[-+](?![-+]{2})[ \t]*[^#\s]", re.M)
CHANGED_CODE = re.compile(r"^[-+](?![-+]{2})[ \t]*(?!//|/\*|\*[\s/])\S", re.M)
MOST_LINES = 10


@dataclass
class Fix:
    repo: Path
    commit: str
    sources: list[str]
    tests: list[str]
    diff: str  # without the changes to tests

    @property
    def name(self) -> str:
        return f"{self.repo.name}-{self.commit}"


def git(where: Path, *argv: str, given: str = "") -> str:
    name = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    done = subprocess.run(
        ["git", *name, "-C", where, *argv], input=given.encode(), capture_output=True, check=False
    )
    return done.stdout.decode(errors="replace")


def is_test(name: str) -> bool:
    return bool(TEST.search(name) or C_OR_JAVA_TEST.search(name))


def is_code(name: str, suffix: str) -> bool:
    return name.endswith(SUFFIXES[suffix])


def rust_pieces(text: str) -> list[tuple[str, bool]]:
    """Each line of code, and each test item whole, with whether it is a test."""
    pieces, at = [], 0
    for test in RUST_TEST.finditer(text):
        pieces += [(line, False) for line in text[at : test.start()].splitlines(keepends=True)]
        pieces.append((test[0], True))
        at = test.end()
    return pieces + [(line, False) for line in text[at:].splitlines(keepends=True)]


def with_new_tests(old: str, new: str) -> str:
    """The old Rust code, with the new text's tests."""
    before, after, kept = rust_pieces(old), rust_pieces(new), []
    changes = difflib.SequenceMatcher(a=before, b=after).get_opcodes()
    for _, start, end, new_start, new_end in changes:
        kept += [text for text, in_test in before[start:end] if not in_test]
        kept += [text for text, in_test in after[new_start:new_end] if in_test]
    return "".join(kept)


def rust_fix(whole: Fix) -> Fix:
    """Rust keeps tests in its source files, so a file may count as both."""
    fix = Fix(whole.repo, whole.commit, [], list(whole.tests), "")
    for name in whole.sources:
        old, new = (git(fix.repo, "show", f"{fix.commit}{up}:{name}") for up in ("^", ""))
        buggy = with_new_tests(old, new)
        if buggy != old:
            fix.tests.append(name)
        if buggy != new:
            fix.sources.append(name)
            lines = buggy.splitlines(keepends=True), new.splitlines(keepends=True)
            fix.diff += "".join(difflib.unified_diff(*lines, f"a/{name}", f"b/{name}"))
    return fix


def small_fixes(repo: Path, suffix: str, within: str, *, needs_test: bool) -> Iterator[Fix]:
    """The latest first. All of a fix's source is in the folder `within`."""
    changed = CHANGED_PYTHON if suffix == ".py" else CHANGED_CODE
    for line in git(repo, "log", "--no-merges", "--format=%h %s").splitlines():
        commit, _, subject = line.partition(" ")
        if not FIX.search(subject):
            continue
        files = git(repo, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).splitlines()
        code = (name for name in files if is_code(name, suffix))
        sources = [name for name in code if not is_test(name) and not NOT_SOURCE.search(name)]
        if not sources or not all(Path(name).is_relative_to(within) for name in sources):
            continue
        diff = git(repo, "show", "--format=", commit, "--", *sources)
        fix = Fix(repo, commit, sources, list(filter(is_test, files)), diff)
        if suffix == ".rs":
            fix = rust_fix(fix)
        if (fix.tests or not needs_test) and 0 < len(changed.findall(fix.diff)) <= MOST_LINES:
            yield fix
