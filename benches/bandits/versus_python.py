#!/usr/bin/env python3
"""Time a draw and its update in `Adaptive` beside River and MABWiser, on one core.

All play Bernoulli arms with means from 0.05 to 0.5, one draw at a time, and each time includes
drawing the reward. The argument is the `bandit-timing` program, from a release build.
"""

import importlib
import random
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

# Neither library need be installed for this file's types to be checked.
river: Any = importlib.import_module("river.bandit")
mabwiser: Any = importlib.import_module("mabwiser.mab")

SECONDS = 1.5
Reward = Callable[[int], int]
Step = Callable[[], None]


def river_step(policy: Any, arms: list[int], reward: Reward) -> Step:
    def step() -> None:
        arm = policy.pull(arms)
        policy.update(arm, reward(arm))

    return step


def mabwiser_step(policy: Any, arms: list[int], reward: Reward) -> Step:
    bandit = mabwiser.MAB(arms, policy, seed=0)
    bandit.fit(arms, [reward(arm) for arm in arms])

    def step() -> None:
        arm = bandit.predict()
        bandit.partial_fit([arm], [reward(arm)])

    return step


def nanoseconds(step: Step) -> float:
    step()
    count, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < SECONDS:
        for _ in range(10):
            step()
        count += 10
    return seconds * 1e9 / count


def column(program: str, count: int) -> dict[str, str]:
    arms, rng = list(range(count)), random.Random(0)

    def reward(arm: int) -> int:
        return int(rng.random() < 0.05 + 0.45 * arm / count)

    policies = mabwiser.LearningPolicy
    peers = {
        "River, Thompson": river_step(river.ThompsonSampling(seed=0), arms, reward),
        "River, ε-greedy": river_step(river.EpsilonGreedy(0.1, seed=0), arms, reward),
        "MABWiser, Thompson": mabwiser_step(policies.ThompsonSampling(), arms, reward),
        "MABWiser, ε-greedy": mabwiser_step(policies.EpsilonGreedy(0.1), arms, reward),
    }
    ours = float(subprocess.check_output([program, str(count)]))
    cells = {"`Adaptive`": f"{ours:,.0f} ns"}
    for name, step in peers.items():
        theirs = nanoseconds(step)
        cells[name] = f"{theirs / 1000:,.1f} µs, {theirs / ours:,.0f}×"
    return cells


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: versus_python.py target/release/bandit-timing")
    few, many = (column(sys.argv[1], count) for count in (10, 1000))
    print("| A draw and its update | 10 arms | 1,000 arms |\n|---|--:|--:|")
    for name in few:
        print(f"| {name} | {few[name]} | {many[name]} |")


if __name__ == "__main__":
    main()
