#!/usr/bin/env python3
"""Measure the stored pool on jansson.

  update   what `pool update` costs after one new test, or a one-line change, over a new build
  million  the memory of a repair whose pool has been padded to 1,000,000 edits

Build first: cargo build --release -p mwrepair
"""

import argparse
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import subjects
from try_repair import Bug

# A line that few tests run, and one that nearly all do. Neither change alters what jansson does.
CHANGES = [
    ("src/pack_unpack.c", "    s->line = 1;\n", "    s->line = 2 - 1;\n"),
    ("src/load.c", "        stream->line++;\n", "        stream->line += 1;\n"),
]
FAULT = ("src/load.c", "        stream->line++;\n", "        stream->line += 2;\n")
MILLION = 1_000_000


def command(bug: Bug, tool: Path, words: str, *flags: str) -> list[str]:
    project = [str(bug.tree), f"--build={bug.spec['build']}", f"--test={bug.spec['test']}"]
    return [str(tool), *words.split(), *project, "--source=src", "--time-limit=3600", *flags]


def pool(bug: Bug, tool: Path, word: str, *flags: str) -> dict[str, Any]:
    argv = command(bug, tool, f"pool {word} --json", *flags)
    result: dict[str, Any] = json.loads(subprocess.check_output(argv, env=bug.env))
    return result


def change(bug: Bug, path: str, old: str, new: str) -> None:
    text = (bug.tree / path).read_text()
    assert old in text, old
    (bug.tree / path).write_text(text.replace(old, new, 1))


def update(bug: Bug, args: argparse.Namespace) -> bool:
    built = pool(bug, args.bin, "build", f"--size={args.size}")
    print(f"{built['safe']} safe of {built['tested']} tested, in {built['seconds']:.0f} s")

    def is_cheap(name: str) -> bool:
        done = pool(bug, args.bin, "update")
        share: float = done["seconds"] / built["seconds"]
        counts = ", ".join(
            f"{done[key]} {key}" for key in ("dropped", "rechecked", "evicted", "new")
        )
        print(f"{name}: {done['seconds']:.0f} s, or {share:.1%}; {counts}", flush=True)
        return share < 0.1

    verdicts = [is_cheap("no change")]
    case = bug.tree / "test/suites/valid/nested-mixture"
    case.mkdir()
    for name in ("input", "output"):
        (case / name).write_text('{"a": [1, -2.5, {"b": "c\\n"}], "d": null}')
    bug.shell(bug.spec["configure"])
    verdicts.append(is_cheap("one new test"))
    for path, old, new in CHANGES:
        change(bug, path, old, new)
        verdicts.append(is_cheap(f"one line of {path}"))
    return all(verdicts)


def million(bug: Bug, args: argparse.Namespace) -> bool:
    """The padding rewrites the real edits' places with made-up text. It is read as any edit is."""
    change(bug, *FAULT)
    pool(bug, args.bin, "build", "--size=200")
    store, draw = sqlite3.connect(bug.tree / "mwrepair.out/pool.sqlite"), random.Random(0)
    query = "SELECT place, detail FROM outcomes WHERE safe AND detail LIKE '%\"rewrite\"%'"
    real = store.execute(query).fetchall()
    for number in range(MILLION):
        place, detail = draw.choice(real)
        edit = json.loads(detail)
        edit["safe"]["prior"] *= draw.random() / 100
        action = edit["safe"]["changes"][0]["action"]
        if "rewrite" in action:
            action["rewrite"][1] += f" /* {number} */"
        row = (draw.getrandbits(63), place, draw.getrandbits(62), json.dumps(edit))
        store.execute("INSERT INTO outcomes VALUES (?, ?, ?, 1, ?)", row)
    store.commit()
    store.close()

    argv = command(bug, args.bin, "repair", "--max-candidates=50", "--keep-going")
    peak = 0
    with subprocess.Popen(argv, env=bug.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().split()
            peak = int(status[status.index("VmHWM:") + 1]) if "VmHWM:" in status else peak
            time.sleep(0.05)
    report = json.loads((bug.tree / "mwrepair.out/report.json").read_text())
    size = (bug.tree / "mwrepair.out/pool.sqlite").stat().st_size
    print(f"a file of {size / 1e6:.0f} MB; set-up {report['setup_seconds']:.0f} s", end="; ")
    print(f"{report['stored']} edits taken, {report['probes']} probes; peak {peak / 1024:.0f} MiB")
    return bool(report["probes"] > 0 and peak * 1024 < 500e6)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["update", "million"])
    parser.add_argument("--size", type=int, default=10_000, help="of the pool to update")
    parser.add_argument(
        "--bin", default="target/release/mwrepair", type=lambda p: Path(p).resolve()
    )
    args = parser.parse_args()
    work = Path(tempfile.mkdtemp())
    try:
        bug = subjects.lay_out(subjects.SUBJECTS["jansson"], work)
        return int(not (update if args.task == "update" else million)(bug, args))
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    sys.exit(main())
