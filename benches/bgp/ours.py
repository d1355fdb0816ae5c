"""Asks the `bgp_speed` example for our side of each comparison."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    made.add_argument("--bin", type=Path, help="a built bgp_speed; by default, cargo builds one")
    return made


def ask(binary: Path | None, *words: object) -> Any:
    cargo = ["cargo", "run", "--quiet", "--release", "-p", "bgp", "--example", "bgp_speed"]
    answer = subprocess.check_output(
        [str(binary.resolve())] if binary else cargo,
        input=" ".join(map(str, words)),
        text=True,
        cwd=Path(__file__).parent,
    )
    return json.loads(answer)
