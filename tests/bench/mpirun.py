"""Times a plain mpirun with the agent and without. tests/bench/run starts it in a job, as a user."""
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from estimate import batches, estimate, middle_mean

ROUNDS = int(sys.argv[1])
TIME_TARGET, CPU_TARGET_MS = 0.05, 2.0

WITH_AGENT = dict(os.environ)
WITHOUT = {name: value for name, value in os.environ.items() if not name.endswith("_agent")} | {"FABPREP_OPTIONS": "off"}


def launch(ranks: int, program: str, env: dict[str, str]) -> str:
    done = subprocess.run(["mpirun.openmpi", "--oversubscribe", "-n", str(ranks), program], env=env,
                          capture_output=True, text=True, check=False, timeout=120)
    if done.returncode or "fabprep" in done.stderr:
        sys.exit(f"{program} failed at {ranks} ranks:\n{done.stderr}")
    return done.stdout


def ring_ms(ranks: int, env: dict[str, str]) -> float:
    start = time.monotonic()
    launch(ranks, "./ring", env)
    return (time.monotonic() - start) * 1000


def rank_cpu_ms(ranks: int, env: dict[str, str]) -> float:
    """The helper and its planner are processes of their own, so they are not counted."""
    return statistics.mean(map(int, launch(ranks, "./own-cpu", env).split())) / 1000


class Pair(NamedTuple):
    """In ms."""

    without: float
    with_agent: float


def added_ms(pairs: Sequence[Pair]) -> float:
    return middle_mean([pair.with_agent - pair.without for pair in pairs])


def without_ms(pairs: Sequence[Pair]) -> float:
    return middle_mean([pair.without for pair in pairs])


def added_share(pairs: Sequence[Pair]) -> float:
    return added_ms(pairs) / without_ms(pairs)


def judge(name: str, ranks: int, rounds: int, measure: Callable[[int, dict[str, str]], float],
          figure: Callable[[Sequence[Pair]], float], target: float) -> bool:
    order = random.Random(ranks)
    pairs: list[Pair] = []
    for batch in batches(rounds):
        for _ in range(batch):
            times = {side: measure(ranks, (WITHOUT, WITH_AGENT)[side]) for side in order.sample((0, 1), 2)}
            pairs.append(Pair(times[0], times[1]))
        found = estimate(pairs, figure)
        if found.is_clear_of(target):
            break
    met = found.value <= target
    print(f"{f'{name}, {ranks} ranks':<40}{len(pairs):7}{without_ms(pairs):10.2f}{found.value:8.3f}{found.error:7.3f}{target:8.3f}"
          f"{'' if met else '  MISSED'}", flush=True)
    return met


def main() -> int:
    keys = [subprocess.run(["mpirun.openmpi", "-n", "1", "printenv", "FI_OPX_UUID"], env=env, capture_output=True,
                           text=True, check=True).stdout.strip() for env in (WITHOUT, WITH_AGENT)]
    if keys[0] != os.environ["FI_OPX_UUID"] or keys[1] == keys[0]:
        sys.exit("the agent does not act where it should, or acts where it should not")
    print(f"\n{'mpirun':<40}{'rounds':>7}{'own ms':>10}{'added':>8}{'+-':>7}{'target':>8}")
    return int(not all([judge("share of ./ring's time", 2, ROUNDS // 2, ring_ms, added_share, TIME_TARGET),
                        judge("share of ./ring's time", 64, ROUNDS // 3, ring_ms, added_share, TIME_TARGET),
                        judge("ms of CPU for each", 64, ROUNDS // 4, rank_cpu_ms, added_ms, CPU_TARGET_MS)]))


if __name__ == "__main__":
    sys.exit(main())
