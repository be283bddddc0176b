"""mpirun inside a job, plain and through `fabprep exec`."""
from draft import ONE_NODE, SEVERAL, TWO_NODES, TWO_TASKS, Draft, alone, form, open_mpi, world

EXEC = "fabprep exec -- mpirun"


def mpirun(d: Draft, command: str) -> None:
    shape = d.pick(*SEVERAL)
    d.job(shape.flags, f"{command} {d.pick('-n', '-np')} {shape.tasks} ./app a world")
    d.pin("a", world(shape.tasks), threads=shape.threads)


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
    d.allowed += ["Another mpirun"] * 2  # each that meets the other's rank


@form()
def mpirun_then_srun(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_TASKS).flags, f"{d.pick('mpirun', EXEC)} -n 2 ./app a world", "srun --overlap ./plain b")
    d.pin("a", world(2))
    d.pin("b", alone("", ""), flags="--overlap")


@form()
def mpirun_indirect(d: Draft) -> None:
    d.program("driver", 'exec python3 -c "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))" "$@"')
    mpirun(d, d.pick('"$(command -v mpirun)"', "timeout 100 mpirun", "./driver mpirun"))


@form()
def mpirun_twice(d: Draft) -> None:
    d.job(d.pick(*TWO_TASKS).flags, "mpirun -n 2 ./app a world", "mpirun -n 2 ./other b world")
    d.pin("a", world(2))
    d.pin("b", world(2))


@form(lambda site, mpi: mpi.name != "intel-mpi")  # whose mpirun is a script of dash's, which drops functions
def mpirun_function(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_TASKS).flags, 'solve() { ./app a "$@"; }', "export -f solve", "mpirun -n 2 bash -c 'solve world'")
    d.pin("a", world(2))


@form(open_mpi)
def mpirun_bare_name(d: Draft) -> None:
    d.job(d.pick(*TWO_TASKS).flags, f"mpirun {d.pick('', '--bind-to none', '--bind-to core')} -n 2 app a world")
    d.pin("a", world(2))


@form(open_mpi)
def mpirun_spawns(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_NODES).flags, "mpirun -n 1 ./app a spawn")
    d.pin("a", alone("spawned"))


@form(open_mpi)
def mpirun_own_agent(d: Draft) -> None:
    d.program("agent", 'BY=agent exec "$@"')
    d.sbatch(d.pick(*TWO_TASKS).flags, "export OMPI_MCA_orte_fork_agent=$PWD/agent PRTE_MCA_odls_base_exec_agent=$PWD/agent",
             "mpirun -n 2 ./app a world env BY")
    d.pin("a", world(2, "right BY=agent"))


@form()
def mpirun_exit_status(d: Draft) -> None:
    d.sbatch(d.pick(*TWO_TASKS).flags, "mpirun -n 1 ./app a exit 3")
    d.pin("a", alone(""))
    d.status = 3
