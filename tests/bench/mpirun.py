"""Times a plain mpirun with the agent and without. tests/bench/run starts it in a job, as a user."""
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from estimate import middle_mean, standard_error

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


class Cost(NamedTuple):
    """In ms."""

    without: float
    added: float
    error: float


def compare(ranks: int, rounds: int, measure: Callable[[int, dict[str, str]], float]) -> Cost:
    samples: tuple[list[float], list[float]] = ([], [])
    order = random.Random(ranks)
    for _ in range(rounds):
        for side in order.sample((0, 1), 2):
            samples[side].append(measure(ranks, (WITHOUT, WITH_AGENT)[side]))
    added = [with_agent - without for without, with_agent in zip(*samples)]
    return Cost(middle_mean(samples[0]), middle_mean(added), standard_error(added))


def row(name: str, cost: Cost, verdict: str, met: bool) -> bool:
    print(f"{name:<34}{cost.without:10.2f}{cost.added:10.2f}{cost.error:8.2f}  {verdict}{'' if met else '  MISSED'}", flush=True)
    return met


def time_row(ranks: int, rounds: int) -> bool:
    cost = compare(ranks, rounds, ring_ms)
    share = cost.added / cost.without
    return row(f"{ranks} ranks, {rounds} rounds", cost, f"{share:.3f} (at most {TIME_TARGET})", share <= TIME_TARGET)


def cpu_row(ranks: int, rounds: int) -> bool:
    cost = compare(ranks, rounds, rank_cpu_ms)
    return row(f"CPU for each of {ranks} ranks", cost, f"(at most {CPU_TARGET_MS} ms)", cost.added <= CPU_TARGET_MS)


def main() -> int:
    keys = [subprocess.run(["mpirun.openmpi", "-n", "1", "printenv", "FI_OPX_UUID"], env=env, capture_output=True,
                           text=True, check=True).stdout.strip() for env in (WITHOUT, WITH_AGENT)]
    if keys[0] != os.environ["FI_OPX_UUID"] or keys[1] == keys[0]:
        sys.exit("the agent does not act where it should, or acts where it should not")
    print(f"\n{'mpirun ./ring':<34}{'ms':>10}{'added ms':>10}{'+-':>8}  of its own time")
    few = max(1, ROUNDS // 3)
    return int(not all([time_row(2, max(1, ROUNDS // 2)), time_row(64, few), cpu_row(64, max(1, ROUNDS // 4))]))


if __name__ == "__main__":
    sys.exit(main())
