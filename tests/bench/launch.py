"""Times a node's launch with each set-up in turn. tests/bench/run starts it, as root on a cluster."""
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from estimate import Estimate, batches, estimate, middle_mean

PREFIX, ROUNDS, MPIBIND = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
WORK = Path.cwd()
PLUGIN = f"optional {PREFIX}/lib/slurm/fabprep.so"
TURNS = {2: 4, 64: 8}
ON_NODE, FROM_SRUN = range(2)
CLOCK_STEP_MS = 0.001


@dataclass(frozen=True)
class Setup:
    name: str
    plugin: str = ""
    task_prolog: str = ""
    program: str = "task"
    # The share of a round's turns that it takes. Small differences need more launches than large ones.
    pace: float = 1


NONE = Setup("no plugin")
SCRIPT = Setup("hand-written TaskProlog", task_prolog=f"{WORK}/baseline-task-prolog", pace=1 / 8)
EMPTY = Setup("a TaskProlog that does nothing", task_prolog="/bin/true", pace=1 / 8)
OUR_PROLOG = Setup("fabprep's task-prolog", task_prolog=f"{PREFIX}/libexec/fabprep/task-prolog", pace=1 / 8)
RIVAL = Setup("mpibind", plugin=f"required {MPIBIND} exclusive_only_off", pace=1 / 4)
PLAIN = Setup("fabprep", PLUGIN)
MPI = Setup("fabprep, MPI program", PLUGIN, program="mpi-task")
BOUND = Setup("fabprep, bind=spread", f"{PLUGIN} bind=spread")


class Target(NamedTuple):
    """`setup` adds to `base` at most this share of what `other` adds."""

    setup: Setup
    share: float
    other: Setup
    clock: int = ON_NODE
    base: Setup = NONE

    @property
    def setups(self) -> tuple[Setup, ...]:
        return self.base, self.other, self.setup


# What Slurm spends on starting any TaskProlog is no part of either's cost per task.
OF_TASK_PROLOG = Target(OUR_PROLOG, 1 / 2, SCRIPT, base=EMPTY)
TARGETS = {
    2: [
        Target(PLAIN, 1 / 5, SCRIPT), Target(PLAIN, 1 / 3, RIVAL),
        Target(MPI, 1 / 5, SCRIPT), Target(MPI, 1 / 3, RIVAL), Target(MPI, 1 / 2, RIVAL, FROM_SRUN),
        # The TaskProlog binds nothing, so only mpibind does the same work.
        Target(BOUND, 1 / 3, RIVAL), Target(BOUND, 1 / 2, RIVAL, FROM_SRUN),
        OF_TASK_PROLOG,
    ],
    64: [Target(PLAIN, 1 / 40, SCRIPT), Target(PLAIN, 1 / 10, RIVAL), Target(MPI, 1 / 10, RIVAL, FROM_SRUN), OF_TASK_PROLOG],
}

Turn = dict[Setup, list[float]]
Round = list[Turn]


def launch(setup: Setup, ranks: int) -> list[float]:
    """Returns the ms on both clocks, up to the last task's start."""
    Path(os.environ["PLUGSTACK_FILE"]).write_text(f"required {WORK}/stopwatch.so\n{setup.plugin}\n")
    # With --mpi=none, no set-up pays for a PMI server that another does not start. srun reads the program all the same.
    command = ["srun", "-O", f"-n{ranks}", "--mpi=none"]
    command += [f"--task-prolog={setup.task_prolog}"] if setup.task_prolog else []
    env = dict(os.environ, SRUN_STARTED=str(time.monotonic_ns() // 1000))
    done = subprocess.run([*command, f"./{setup.program}"], env=env, capture_output=True, text=True, user="games", group="games")
    times = re.findall(r"^(\d+) (\d+)$", done.stdout, re.MULTILINE)
    if done.returncode or len(times) != ranks or "cannot plan" in done.stderr:
        sys.exit(f"{setup.name} failed at {ranks} ranks:\n{done.stderr}")
    return [max(map(int, column)) / 1000 for column in zip(*times)]


def setups_of(targets: list[Target]) -> list[Setup]:
    return list(dict.fromkeys(setup for target in targets for setup in target.setups))


def play_round(setups: list[Setup], ranks: int, order: random.Random) -> Round:
    turns = [[setup for setup in setups if turn < setup.pace * TURNS[ranks]] for turn in range(TURNS[ranks])]
    return [{setup: launch(setup, ranks) for setup in order.sample(turn, len(turn))} for turn in order.sample(turns, len(turns))]


def rounds_with(rounds: list[Round], *setups: Setup) -> list[Round]:
    return [turns for turns in rounds if any(turn.keys() >= set(setups) for turn in turns)]


def added(rounds: Sequence[Round], setup: Setup, clock: int, base: Setup = NONE) -> float:
    """Within a turn, the machine's drift cancels."""
    return middle_mean([turn[setup][clock] - turn[base][clock] for turns in rounds for turn in turns if setup in turn and base in turn])


def share(rounds: list[Round], target: Target) -> Estimate:
    def figure(drawn: Sequence[Round]) -> float:
        own, others = (added(drawn, setup, target.clock, target.base) for setup in (target.setup, target.other))
        return own / max(others, CLOCK_STEP_MS)

    return estimate(rounds_with(rounds, *target.setups), figure)


def measure(targets: list[Target], ranks: int, count: int) -> list[Round]:
    order = random.Random(ranks)
    rounds: list[Round] = []
    unclear = targets
    for batch in batches(count):
        rounds += [play_round(setups_of(unclear), ranks, order) for _ in range(batch)]
        unclear = [target for target in targets if not share(rounds, target).is_clear_of(target.share)]
        if not unclear:
            break
    return rounds


def cells(rounds: list[Round], setup: Setup, clock: int) -> str:
    whole = middle_mean([turn[setup][clock] for turns in rounds for turn in turns if setup in turn])
    cost = estimate(rounds_with(rounds, NONE, setup), lambda drawn: added(drawn, setup, clock))
    return f"{whole:10.2f}{cost.value:8.2f}{cost.error:6.2f}"


def judge(rounds: list[Round], target: Target) -> bool:
    found = share(rounds, target)
    met = found.value <= target.share
    name = f"{target.setup.name}, {('on the node', 'from srun')[target.clock]}, of {target.other.name}"
    print(f"{name:<64}{len(rounds_with(rounds, *target.setups)):7}{found.value:8.3f}{found.error:7.3f}{target.share:8.3f}"
          f"{'' if met else '  MISSED'}", flush=True)
    return met


def report(ranks: int, count: int) -> bool:
    targets = [target for target in TARGETS[ranks] if MPIBIND or target.other != RIVAL]
    rounds = measure(targets, ranks, count)
    print(f"\n{f'{ranks} ranks, ms':<32}{'on node':>10}{'added':>8}{'+-':>6}{'from srun':>10}{'added':>8}{'+-':>6}")
    for setup in setups_of(targets):
        print(f"{setup.name:<32}{cells(rounds, setup, ON_NODE)}{cells(rounds, setup, FROM_SRUN)}")
    print(f"{'':<64}{'rounds':>7}{'share':>8}{'+-':>7}{'target':>8}")
    return all([judge(rounds, target) for target in targets])


def main() -> int:
    granted = subprocess.run(["salloc", "-Q", "--no-shell", "-N1", "-n2"], user="games", group="games")
    os.environ["SLURM_JOB_ID"] = "1"
    return granted.returncode or int(not all([report(2, ROUNDS), report(64, ROUNDS // 2)]))


if __name__ == "__main__":
    sys.exit(main())
