"""Steps of one task."""
from draft import ONE_TASK, STEP_FLAGS, TWO_TASKS, Draft, alone, form, starts_alone, words


@form()
def lone_case(d: Draft) -> None:
    d.srun(d.pick(*ONE_TASK), words(d.pick(*STEP_FLAGS), "./app a case wing"))
    d.pin("a", alone("solved=wing") if d.mpi.starts_alone else None, alone("solved=wing"))


@form()
def lone_in_wide_job(d: Draft) -> None:
    d.job(d.pick(*TWO_TASKS).flags, words("srun -N1 -n1", d.typed, d.pick(*STEP_FLAGS), "./app a world"))
    d.pin("a", alone("right"))


@form(starts_alone)
def lone_with_helper(d: Draft) -> None:
    d.srun(d.pick(*ONE_TASK), "./app a run './plain b'")
    d.pin("a", alone("helper=0"))
    d.pin("b", alone(""))


@form(lambda site, mpi: mpi.starts_alone and not mpi.is_open_mpi)  # Open MPI's helper would join its parent's PMIx
def lone_with_mpi_helper(d: Draft) -> None:
    d.srun(d.pick(*ONE_TASK), "./app a run './other b case mesh'")
    d.pin("a", alone("helper=0"))
    d.pin("b", alone("solved=mesh"))


@form(lambda site, mpi: mpi.spawns_alone)
def lone_spawns(d: Draft) -> None:
    d.job("-N1 -n2", "srun -n1 ./app a spawn")
    d.pin("a", alone("spawned"))
