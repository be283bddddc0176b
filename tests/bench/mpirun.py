"""Times a plain mpirun with the agent and without. tests/bench/run starts it in a job, as a user."""
import os
import random
import resource
import statistics
import subprocess
import sys
import time

ROUNDS = int(sys.argv[1])
TIME_TARGET, CPU_TARGET_MS = 0.05, 2.0

WITH_AGENT = dict(os.environ)
WITHOUT = {name: value for name, value in os.environ.items() if not name.endswith("_agent")} | {"FABPREP_OPTIONS": "off"}


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def launch(ranks: int, program: str, env: dict[str, str]) -> tuple[float, float]:
    """Returns the time from start to end, and the CPU time of mpirun and its ranks, in ms."""
    cpu, start = children_cpu_ms(), time.monotonic()
    done = subprocess.run(["mpirun.openmpi", "--oversubscribe", "-n", str(ranks), *program.split()], env=env,
                          capture_output=True, text=True, check=False, timeout=120)
    if done.returncode or "fabprep" in done.stderr:
        sys.exit(f"{program} failed at {ranks} ranks:\n{done.stderr}")
    return (time.monotonic() - start) * 1000, children_cpu_ms() - cpu


def medians(ranks: int, program: str, rounds: int, measure: int) -> tuple[float, float]:
    samples: tuple[list[float], list[float]] = ([], [])
    order = random.Random(ranks)
    for _ in range(rounds):
        for side in order.sample((0, 1), 2):
            samples[side].append(launch(ranks, program, (WITHOUT, WITH_AGENT)[side])[measure])
    return statistics.median(samples[0]), statistics.median(samples[1])


def row(name: str, without: float, added: float, verdict: str, met: bool) -> bool:
    print(f"{name:<34}{without:10.2f}{added:10.2f}  {verdict}{'' if met else '  MISSED'}", flush=True)
    return met


def time_row(ranks: int, rounds: int) -> bool:
    without, with_agent = medians(ranks, "./ring", rounds, 0)
    share = with_agent / without - 1
    return row(f"{ranks} ranks, {rounds} rounds", without, with_agent - without, f"{share:.3f} (at most {TIME_TARGET})",
               share <= TIME_TARGET)


def cpu_row(ranks: int, rounds: int) -> bool:
    """The helper and its planner are no children of mpirun, so they are not counted.

    Open MPI 4 can hang on many ranks that end at once, hence the sleep."""
    without, with_agent = (ms / ranks for ms in medians(ranks, "sleep 0.5", rounds, 1))
    added = with_agent - without
    return row(f"CPU for each of {ranks} ranks", without, added, f"(at most {CPU_TARGET_MS} ms)", added <= CPU_TARGET_MS)


def main() -> int:
    keys = [subprocess.run(["mpirun.openmpi", "-n", "1", "printenv", "FI_OPX_UUID"], env=env, capture_output=True,
                           text=True, check=True).stdout.strip() for env in (WITHOUT, WITH_AGENT)]
    if keys[0] != os.environ["FI_OPX_UUID"] or keys[1] == keys[0]:
        sys.exit("the agent does not act where it should, or acts where it should not")
    print(f"\n{'mpirun ./ring':<34}{'median ms':>10}{'added ms':>10}  of its own time")
    few = max(1, ROUNDS // 8)
    return int(not all([time_row(2, max(1, ROUNDS // 2)), time_row(64, few), cpu_row(64, few)]))


if __name__ == "__main__":
    sys.exit(main())
