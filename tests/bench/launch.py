"""Times a node's launch with each set-up in turn. tests/bench/run starts it, as root on a cluster."""
import os
import random
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from estimate import middle_mean, standard_error

PREFIX, ROUNDS, MPIBIND = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
WORK = Path.cwd()
PLUGIN = f"optional {PREFIX}/lib/slurm/fabprep.so"
CLOSE_TURNS = {2: 4, 64: 8}


@dataclass(frozen=True)
class Setup:
    name: str
    plugin: str = ""
    task_prolog: str = ""
    program: str = "task"
    # The most that it may add: on the node, of the TaskProlog and of mpibind; and from srun's start, of mpibind.
    targets: tuple[float, float, float] = (0, 0, 0)


class Times(NamedTuple):
    """In ms, up to the last task's start."""

    on_node: float
    from_srun: float


NONE = Setup("no plugin")
SCRIPT = Setup("hand-written TaskProlog", task_prolog=f"{WORK}/baseline-task-prolog")
EMPTY = Setup("a TaskProlog that does nothing", task_prolog="/bin/true")
RIVAL = Setup("mpibind", plugin=f"required {MPIBIND} exclusive_only_off")
OUR_PROLOG = Setup("fabprep's task-prolog", task_prolog=f"{PREFIX}/libexec/fabprep/task-prolog")
SETUPS = {
    2: [
        Setup("fabprep", PLUGIN, targets=(1 / 5, 1 / 3, 0)),
        # The TaskProlog binds nothing, so only mpibind does the same work.
        Setup("fabprep, bind=spread", f"{PLUGIN} bind=spread", targets=(0, 1 / 3, 1 / 2)),
        Setup("fabprep, MPI program", PLUGIN, program="mpi-task", targets=(1 / 5, 1 / 3, 1 / 2)),
    ],
    64: [
        Setup("fabprep", PLUGIN, targets=(1 / 40, 1 / 10, 0)),
        Setup("fabprep, MPI program", PLUGIN, program="mpi-task", targets=(0, 0, 1 / 10)),
    ],
}


def launch(setup: Setup, ranks: int) -> Times:
    Path(os.environ["PLUGSTACK_FILE"]).write_text(f"required {WORK}/stopwatch.so\n{setup.plugin}\n")
    # With --mpi=none, no set-up pays for a PMI server that another does not start. srun reads the program all the same.
    command = ["srun", "-O", f"-n{ranks}", "--mpi=none"]
    command += [f"--task-prolog={setup.task_prolog}"] if setup.task_prolog else []
    env = dict(os.environ, SRUN_STARTED=str(time.monotonic_ns() // 1000))
    done = subprocess.run([*command, f"./{setup.program}"], env=env, capture_output=True, text=True, user="games", group="games")
    times = re.findall(r"^(\d+) (\d+)$", done.stdout, re.MULTILINE)
    if done.returncode or len(times) != ranks or "cannot plan" in done.stderr:
        sys.exit(f"{setup.name} failed at {ranks} ranks:\n{done.stderr}")
    return Times(*(max(map(int, column)) / 1000 for column in zip(*times)))


def measure(setups: list[Setup], ranks: int, rounds: int) -> dict[Setup, list[Times]]:
    """Returns each set-up's mean in each round."""
    means: dict[Setup, list[Times]] = {setup: [] for setup in setups}
    # Their small differences need more launches than the others' large ones.
    turns = [setup for setup in setups for _ in range(CLOSE_TURNS[ranks] if setup == NONE or any(setup.targets) else 1)]
    order = random.Random(ranks)
    for _ in range(rounds):
        launches = [(setup, launch(setup, ranks)) for setup in order.sample(turns, len(turns))]
        for setup in setups:
            means[setup].append(Times(*map(statistics.fmean, zip(*(times for of, times in launches if of == setup)))))
    return means


def differences(rounds: list[Times], base: list[Times]) -> list[list[float]]:
    """On the node and from srun. Within a round, the machine's drift cancels."""
    return [[one - other for one, other in zip(*columns)] for columns in zip(zip(*rounds), zip(*base))]


def ratio(added: float, other: float | None, target: float) -> str:
    if other is None or not target:
        return ""
    return f"{added / other:.3f} of {target:.3f}{'' if added <= other * target else ' MISSED'}"


def report(ranks: int, rounds: int) -> bool:
    setups = [NONE, SCRIPT, *([RIVAL] if MPIBIND else []), *SETUPS[ranks], EMPTY, OUR_PROLOG]
    means = measure(setups, ranks, rounds)
    extra = {setup: differences(means[setup], means[NONE]) for setup in setups}
    added = {setup: Times(*map(middle_mean, extra[setup])) for setup in setups}
    rival = added.get(RIVAL)
    rows = [f"\n{f'{ranks} ranks, {rounds} rounds, ms':<32}{'on node':>8}{'added':>8}{'+-':>6}  {'TaskProlog':<22}{'mpibind':<22}"
            f"{'srun':>8}{'added':>8}{'+-':>6}  mpibind"]
    for setup in setups:
        on_node, from_srun = added[setup]
        whole, error = Times(*map(middle_mean, zip(*means[setup]))), Times(*map(standard_error, extra[setup]))
        rows.append(f"{setup.name:<32}{whole.on_node:8.2f}{on_node:8.2f}{error.on_node:6.2f}  "
                    f"{ratio(on_node, added[SCRIPT].on_node, setup.targets[0]):<22}"
                    f"{ratio(on_node, rival.on_node if rival else None, setup.targets[1]):<22}"
                    f"{whole.from_srun:8.2f}{from_srun:8.2f}{error.from_srun:6.2f}  "
                    f"{ratio(from_srun, rival.from_srun if rival else None, setup.targets[2])}".rstrip())
    # What Slurm spends on starting any TaskProlog is no part of either's cost per task.
    own, scripts = (added[setup].on_node - added[EMPTY].on_node for setup in (OUR_PROLOG, SCRIPT))
    rows.append(f"{'  beyond one that does nothing':<40}{own:8.2f}  {ratio(own, scripts, 1 / 2)}")
    print(*rows, sep="\n", flush=True)
    return not any("MISSED" in row for row in rows)


def main() -> int:
    granted = subprocess.run(["salloc", "-Q", "--no-shell", "-N1", "-n2"], user="games", group="games")
    os.environ["SLURM_JOB_ID"] = "1"
    return granted.returncode or int(not all([report(2, ROUNDS), report(64, max(1, ROUNDS // 2))]))


if __name__ == "__main__":
    sys.exit(main())
