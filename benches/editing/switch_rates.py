#!/usr/bin/env python3
"""Measure how much of each real project can be edited, and how many edits run behind a switch.

The compiler's own output says which functions were compiled: `nm` for C, `javap` for Java. The rest
is measured by apr-mutate's `switch_rates` example, which must be built first. Needs `unshare`,
because the projects' tests run with no network.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

BENCHES = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(BENCHES))
import materialise  # noqa: E402
from materialise import Case  # noqa: E402

# A function's name, its file and one of its lines.
Function = tuple[str, Path, int]

OFFLINE = ["unshare", "--map-root-user", "--net"]
ENVIRONMENT = {**os.environ, "CC": "gcc -g", "JDK_JAVAC_OPTIONS": "-Xmaxerrs 100000"}


def run(tree: Path, *argv: str | Path) -> str:
    done = subprocess.run(
        argv, cwd=tree, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"{argv} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def c_functions(tree: Path) -> Iterator[Function]:
    symbols = run(tree, "nm", "--line-numbers", "--defined-only", *tree.rglob("*.o"))
    for name, path, line in re.findall(r" [Tt] (\w+)\t(.*):(\d+)", symbols):
        yield name, Path(path).resolve(), int(line)


def java_functions(tree: Path, sources: list[Path]) -> Iterator[Function]:
    """The methods and constructors that are written in the source, not made by the compiler."""
    files = {path.name: path for source in sources for path in source.rglob("*.java")}
    listing = run(tree, "javap", "-private", "-verbose", *(tree / "out").rglob("*.class"))
    for one_class in listing.split("\nClassfile "):
        source = files[re.findall(r'Compiled from "(.*)"', one_class)[0]]
        text = source.read_text().splitlines()
        for member in one_class.split("\n\n"):
            name = re.search(r"^  \S.*?(\w+)\(.*;$", member, re.M)
            lines = [int(line) for line in re.findall(r"^ +line (\d+):", member, re.M)]
            if not name or not lines or "ACC_SYNTHETIC" in member:
                continue
            # The compiler puts what it makes up at the line that declares the class.
            if not re.search(r"\b(class|enum) \w", text[lines[0] - 1]):
                yield name[1], source, lines[0]


def measure(subject: Case, work: Path, example: Path, counts: list[str]) -> None:
    tree = work / subject["id"]
    if not tree.exists():
        materialise.unpack(materialise.obtain(subject, "", work), tree)
        run(tree, *OFFLINE, "sh", "-c", subject["configure"])
    run(tree, *OFFLINE, "sh", "-c", subject["build"])
    sources = [tree / source for source in subject["source"]]
    is_java = subject["language"] == "java"
    found = java_functions(tree, sources) if is_java else c_functions(tree)
    compiled = {one for one in found if any(one[1].is_relative_to(path) for path in sources)}

    commands = [subject["build"], subject["test"]]
    report = run(tree, *OFFLINE, example, tree, *commands, *counts, *subject["source"])
    spans = re.findall(r"^function (\d+) (\d+) (.*)", report, re.M)
    lines = {(tree / path, n) for low, high, path in spans for n in range(int(low), int(high) + 1)}
    missed = sorted(name for name, path, line in compiled if (path, line) not in lines)
    share = 1 - len(missed) / len(compiled)
    print(f"== {subject['id']}")
    print(f"compiled functions with an edit: {share:.1%} of {len(compiled)}; not: {missed}")
    print(re.sub(r"^function .*\n", "", report, flags=re.M), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=["jansson", "expat", "gzip", "commons-cli"])
    parser.add_argument("--edits", default="2000", help="how many to put behind switches")
    parser.add_argument("--alone", default="40", help="how many of each outcome to build alone")
    parser.add_argument("--work", type=Path, help="keep the configured projects in this folder")
    parser.add_argument("--example", type=Path, default="target/release/examples/switch_rates")
    args = parser.parse_args()
    listed = tomllib.loads((BENCHES / "subjects.toml").read_text())["subject"]
    subjects = {subject["id"]: subject for subject in listed}
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch)).resolve()
        for name in args.ids:
            measure(subjects[name], work, args.example.resolve(), [args.edits, args.alone])


if __name__ == "__main__":
    main()
