#!/usr/bin/env python3
"""Find the small fixes in the histories of projects, and write out their texts.

  list    prints a line for each checkout: its name, its part, its files' suffix, and its fixes
  export  writes the files of each fix in such a list to FOLDER/PART/PROJECT-COMMIT/{before,after},
          and the lines that it adds to tests to tests.txt there. The fitting part also gets the
          fixes in --replays, a folder that `real_fixes.py --keep` has filled, each with failure.txt

A fix is a commit whose subject speaks of one, and not of spelling, style or the build, and that
changes at most ten lines of source. A project gives its latest 150. The parts are dealt by a hash
of the projects' names, or named with --final, so nothing in a project's history decides its part.
"""

import argparse
import hashlib
import itertools
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from fix_commits import FIX, MOST_LINES, NOT_SOURCE, SUFFIXES, TEST, git, is_code

NOT_A_BUG = re.compile(
    r"typo|spell|grammar|comment|\bdoc|readme|style|lint|pep ?8|flake|clippy|mypy|typing|annotation"
    r"|type.?(hint|check)|warning|compil|build|deprecat|\bimports?\b|merge|revert|\bci\b|\btests?\b"
    r"|example|formatting|whitespace|indentation|unused|py(thon)? ?[23]",
    re.I,
)
SHARES = {"fitting": 2, "tuning": 1, "final": 1}
MOST_FIXES = 150


def suffix_of(repo: Path) -> str:
    names = git(repo, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
    # A `.h` file does not tell C from C++, but a project's tests do.
    names = [name for name in names if not name.endswith(".h") and not NOT_SOURCE.search(name)]
    sources = [name for name in names if not TEST.search(name) or is_code(name, ".cpp")]
    return max(SUFFIXES, key=lambda suffix: sum(is_code(name, suffix) for name in sources))


def is_source(name: str, suffix: str) -> bool:
    return is_code(name, suffix) and not TEST.search(name) and not NOT_SOURCE.search(name)


def changed_files(repo: Path, *revisions: str) -> Iterator[tuple[str, str, list[list[str]]]]:
    """Each commit, with its subject and, for each file, the old blob, the new blob and the path."""
    flags = ["--no-merges", "--no-renames", "--raw", "--abbrev=12", "--format=%x00%h %s"]
    for entry in git(repo, "log", *flags, *revisions).split("\0")[1:]:
        head, *rows = entry.split("\n")
        files = [row.split(None, 5) for row in rows if row.startswith(":")]
        commit, _, subject = head.partition(" ")
        yield commit, subject, [[old, new, path] for _, _, old, new, _, path in files]


def fixes(repo: Path, suffix: str) -> Iterator[str]:
    seen = set()
    for commit, subject, files in changed_files(
        repo, "-n3000", "-i", "-P", f"--grep={FIX.pattern}"
    ):
        sources = [file for file in files if is_source(file[2], suffix)]
        is_small = 0 < len(sources) <= 2 and all(
            int(it[0], 16) and int(it[1], 16) for it in sources
        )
        if is_small and FIX.search(subject) and not NOT_A_BUG.search(subject):
            diff = git(repo, "show", "--format=", commit, "--", *(it[2] for it in sources))
            lines = tuple(re.findall(r"^[-+](?![-+]{2})\s*(?!//|/?\*[ */]|# )\S.*", diff, re.M))
            # A fix may be on several branches.
            if 0 < len(lines) <= MOST_LINES and lines not in seen:
                seen.add(lines)
                yield commit


def list_fixes(repos: list[Path], seen: list[str], unseen: list[str]) -> None:
    def order(repo: Path) -> tuple[bool, bytes]:
        return repo.name not in seen, hashlib.sha256(repo.name.encode()).digest()

    dealt: Counter[tuple[str, str]] = Counter()
    for repo in sorted(repos, key=order):
        suffix = suffix_of(repo)
        filled = {part: dealt[suffix, part] / share for part, share in SHARES.items()}
        part = "fitting" if repo.name in seen else min(filled, key=filled.__getitem__)
        if unseen:
            part = "final" if repo.name in unseen else "fitting"
        dealt[suffix, part] += 1
        print(repo.name, part, suffix, *itertools.islice(fixes(repo, suffix), MOST_FIXES))


def export(repos: list[Path], listing: Path, folder: Path, replays: Path | None) -> None:
    checkouts = {repo.name: repo for repo in repos}
    for name, part, suffix, *commits in map(str.split, listing.read_text().splitlines()):
        failures = failures_of(name, replays) if replays and part == "fitting" else {}
        commits += failures
        if name not in checkouts or not commits:
            continue
        argv = ["git", "-C", str(checkouts[name]), "cat-file", "--batch"]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as blobs:
            for commit, _, files in changed_files(checkouts[name], "--no-walk", *commits):
                home = folder / part / f"{name}-{commit}"
                for old, new, path in (file for file in files if is_source(file[2], suffix)):
                    for version, blob in ("before", old), ("after", new):
                        (home / version / path).parent.mkdir(parents=True, exist_ok=True)
                        (home / version / path).write_bytes(read_blob(blobs, blob))
                tests = [it for it in files if is_code(it[2], suffix) and TEST.search(it[2])]
                lines = (line for old, new, _ in tests for line in new_lines(blobs, old, new))
                (home / "tests.txt").write_bytes(b"".join(lines))
                for short in filter(commit.startswith, failures):
                    shutil.copy(failures[short], home / "failure.txt")


def failures_of(project: str, replays: Path) -> dict[str, Path]:
    """By commit."""
    names = ((path.stem.rpartition("-"), path) for path in replays.glob("*.failure"))
    return {commit: path for (name, _, commit), path in names if name == project}


def new_lines(batch: "subprocess.Popen[bytes]", old: str, new: str) -> list[bytes]:
    known = set(read_blob(batch, old).splitlines(keepends=True))
    return [line for line in read_blob(batch, new).splitlines(keepends=True) if line not in known]


def read_blob(batch: "subprocess.Popen[bytes]", blob: str) -> bytes:
    if not int(blob, 16):
        return b""
    assert batch.stdin and batch.stdout
    batch.stdin.write(f"{blob}\n".encode())
    batch.stdin.flush()
    size = int(batch.stdout.readline().split()[-1])
    return batch.stdout.read(size + 1)[:-1]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["list", "export"])
    parser.add_argument("repo", nargs="+", type=Path, help="a git checkout, named for its project")
    parser.add_argument("--seen", default="", help="projects that can only be in the fitting part")
    parser.add_argument("--final", default="", help="the final part; all others are then fitting")
    parser.add_argument("--list", type=Path, default=Path(__file__).with_name("fixes.txt"))
    parser.add_argument("--folder", type=Path, default=Path("target/fixes"))
    parser.add_argument("--replays", type=Path)
    args = parser.parse_args()
    if args.task == "list":
        list_fixes(args.repo, args.seen.split(","), args.final.split(",") if args.final else [])
    else:
        export(args.repo, args.list, args.folder, args.replays)


if __name__ == "__main__":
    main()
