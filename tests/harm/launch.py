"""A launch, and what is pinned about it."""
from dataclasses import dataclass

from sites import Mpi, Site


@dataclass(frozen=True)
class Step:
    """The tasks that were given one name. A result is a task's line from "size=" on."""

    name: str
    off: tuple[str, ...] | None  # each task's result under off; None if the step cannot run there
    improved: tuple[str, ...] | None = None  # the results with fabprep, where they are meant to differ
    overlap: bool = False
    threads: int = 1  # the CPUs that each task asked for
    planned: bool = True  # False where the tasks need not show fabprep's key even when it is on


@dataclass(frozen=True)
class Launch:
    name: str  # SITE/MPI/FORM/NUMBER, from which and the seed it can be made again
    site: Site
    mpi: Mpi
    script: str
    steps: tuple[Step, ...]
    status: int = 0
    notices: tuple[str, ...] = ()  # a pattern for each notice that it must get
    allowed: tuple[str, ...] = ()  # and for each that it may get, once

    @property
    def needs_conda(self) -> bool:
        return self.mpi.from_conda or "$APPTAINER" in self.script

    @property
    def runs_under_off(self) -> bool:
        return all(step.off is not None for step in self.steps)
