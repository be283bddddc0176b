"""What a form writes a launch with: random choices, pieces of shell, and pins."""
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from launch import Launch, Step
from sites import Mpi, Site

T = TypeVar("T")


@dataclass(frozen=True)
class Shape:
    """Allocation flags for two nodes of two CPUs, and what a plain srun then starts."""

    flags: str
    tasks: int
    threads: int = 1


ONE_TASK = (Shape("-n1", 1), Shape("-n1 -c2", 1, 2), Shape("-n1 --exclusive", 1), Shape("-N1 -n1 -w n2", 1))
ONE_NODE = (Shape("-N1 -n2", 2), Shape("-N1 -n2 -c1", 2), Shape("-N1 --ntasks-per-node=2", 2),
            Shape("-N1 -n2 --exclusive", 2))
TWO_NODES = (Shape("-N2", 2), Shape("-N2 -n2 -c2", 2, 2), Shape("-N2 -n2 --exclusive", 2),
             Shape("-N2 --ntasks-per-node=1", 2))
TWO_TASKS = ONE_NODE + TWO_NODES
SEVERAL = TWO_TASKS + (Shape("-n3", 3), Shape("-N2 -n4", 4))

STEP_FLAGS = ("", "", "", "--exact", "--overlap", "-c1", "--cpu-bind=none", "--cpu-bind=cores", "-m cyclic",
              "--hint=nomultithread", "-K", "-u")


def words(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def world(size: int, result: str = "right") -> tuple[str, ...]:
    return (f"size={size} {result}",) * size


def alone(*results: str) -> tuple[str, ...]:
    return tuple(words("size=1", result) for result in results)


class Draft:
    def __init__(self, name: str, seed: int, site: Site, mpi: Mpi) -> None:
        self.name, self.site, self.mpi = name, site, mpi
        self.typed = f"--mpi={mpi.pmi}"
        self.status = 0
        self.notices: list[str] = []
        self.allowed: list[str] = []
        self._random = random.Random(f"{seed}/{name}")
        self._lines: list[str] = []
        self._steps: list[Step] = []

    def pick(self, *choices: T) -> T:
        # Of Python's methods, only random() is promised to stay the same from release to release.
        return choices[int(self._random.random() * len(choices))]

    def shell(self, *lines: str) -> None:
        self._lines += lines

    def file(self, path: str, *lines: str) -> None:
        self.shell(f"cat >{path} <<'END'", *lines, "END")

    def program(self, path: str, *lines: str) -> None:
        self.file(path, "#!/bin/bash", *lines)
        self.shell(f"chmod +x {path}")

    def batch_script(self, name: str, *lines: str) -> str:
        """Writes it, and returns the command that waits for its end: `sbatch --wait` takes seconds."""
        self.shell(f"mkfifo {name}.end")
        self.program(name, "#SBATCH -o out -e err --open-mode=append", f"trap 'echo $? >{name}.end' EXIT", "set -e", *lines)
        return f'read -r status <{name}.end; [ "$status" = 0 ] || exit "$status"'

    def sbatch(self, flags: str, *lines: str) -> None:
        wait = self.batch_script("job", *lines)
        self.shell(f"sbatch -Q {flags} job", wait)

    def job(self, flags: str, *lines: str) -> None:
        """Runs the lines under sbatch or salloc."""
        if self.pick(True, False):
            self.sbatch(flags, *lines)
        else:
            self.program("job", "set -e", *lines)
            self.shell(f"salloc -Q {flags} ./job")

    def srun(self, shape: Shape, command: str) -> None:
        """Runs one step: in a job, or as a job of its own, which waits for no scheduler pass."""
        refused = "--exclusive" in shape.flags and "--overlap" in command
        if self.pick(True, False) and not refused:
            self.shell(words("srun", shape.flags, command))
        else:
            self.job(shape.flags, words("srun", command))

    def multi_prog(self, shape: Shape, flags: str, *lines: str) -> None:
        self.file("tasks", *lines)
        self.srun(shape, words(flags, f"-n{shape.tasks} --multi-prog tasks"))  # srun cannot count a "*"

    def pin(self, name: str, off: tuple[str, ...] | None, improved: tuple[str, ...] | None = None, *, flags: str = "",
            threads: int = 1, planned: bool = True) -> None:
        self._steps.append(Step(name, off, improved, "--overlap" in flags, 1 if "-c1" in flags else threads, planned))

    def pin_joined(self, name: str, shape: Shape, flags: str) -> None:
        """Pins a step of `world`. Without a type among the flags, only fabprep makes it one world."""
        if "--mpi=" in flags:
            self.pin(name, world(shape.tasks), flags=flags, threads=shape.threads)
        else:
            apart = alone(*["right"] * shape.tasks) if self.mpi.starts_alone else None
            self.pin(name, apart, world(shape.tasks), flags=flags, threads=shape.threads)

    def finish(self) -> Launch:
        return Launch(self.name, self.site, self.mpi, "\n".join(self._lines) + "\n", tuple(self._steps), self.status,
                      tuple(self.notices), tuple(self.allowed))


Condition = Callable[[Site, Mpi], bool]


@dataclass(frozen=True)
class Form:
    name: str
    topic: str
    write: Callable[[Draft], None]
    suits: Condition


FORMS: list[Form] = []


def form(suits: Condition = lambda site, mpi: True) -> Callable[[Callable[[Draft], None]], None]:
    """Adds a form, which is named after its function. Its topic is its module."""

    def add(write: Callable[[Draft], None]) -> None:
        FORMS.append(Form(write.__name__.replace("_", "-"), write.__module__.rpartition(".")[2], write, suits))

    return add


def starts_alone(site: Site, mpi: Mpi) -> bool:
    return mpi.starts_alone


def open_mpi(site: Site, mpi: Mpi) -> bool:
    return mpi.is_open_mpi
