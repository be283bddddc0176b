"""mpirun inside a job, plain and through `fabprep exec`."""
from draft import ONE_NODE, SEVERAL, TWO_TASKS, Draft, alone, form, world

EXEC = "fabprep exec -- mpirun"


def mpirun(d: Draft, command: str) -> None:
    shape = d.pick(*SEVERAL)
    d.job(shape.flags, f"{command} {d.pick('-n', '-np')} {shape.tasks} ./app a world")
    d.pin("a", world(shape.tasks), threads=shape.threads, planned=command == EXEC)


@form()
def plain_mpirun(d: Draft) -> None:
    mpirun(d, d.pick("mpirun", "mpiexec"))


@form()
def exec_mpirun(d: Draft) -> None:
    mpirun(d, EXEC)


@form(lambda site, mpi: mpi.mpirun_couples)
def mpirun_coupled(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_TASKS).flags, f"{d.pick('mpirun', EXEC)} -n 1 ./app a world : -n 1 ./other a world")
    d.pin("a", world(2))


@form()
def mpirun_farm(d: Draft) -> None:
    command = d.pick("mpirun", EXEC)
    d.sbatch(d.pick(*ONE_NODE).flags, f"{command} -n 1 ./app a case c0 &", f"{command} -n 1 ./app b case c1", "wait $!")
    d.pin("a", alone("solved=c0"))
    d.pin("b", alone("solved=c1"))


@form()
def mpirun_then_srun(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_TASKS).flags, f"{d.pick('mpirun', EXEC)} -n 2 ./app a world", "srun --overlap ./plain b")
    d.pin("a", world(2))
    d.pin("b", alone("", ""), flags="--overlap")
