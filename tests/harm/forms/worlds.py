"""Steps whose tasks are meant as one world."""
from draft import ONE_NODE, SEVERAL, STEP_FLAGS, TWO_TASKS, Draft, Shape, alone, form, starts_alone, words, world
from sites import Mpi, Site


def couples(site: Site, mpi: Mpi) -> bool:
    """In Slurm 22.05, srun hangs at the end of about one in ten heterogeneous steps under pmix."""
    return (site.slurm, mpi.pmi) != ("22.05", "pmix")


@form()
def typed_world(d: Draft) -> None:
    shape, flags = d.pick(*SEVERAL), words(d.typed, d.pick(*STEP_FLAGS))
    d.srun(shape, f"{flags} ./app a world")
    d.pin_joined("a", shape, flags)


@form()
def untyped_world(d: Draft) -> None:
    shape, flags = d.pick(*SEVERAL), d.pick(*STEP_FLAGS)
    d.srun(shape, words(flags, "./app a world"))
    d.pin_joined("a", shape, flags)


@form()
def type_in_variable(d: Draft) -> None:
    shape = d.pick(*TWO_TASKS)
    d.shell(f"export SLURM_MPI_TYPE={d.mpi.pmi}")
    d.srun(shape, "./app a world")
    d.pin("a", world(2), threads=shape.threads)


@form(starts_alone)
def type_none(d: Draft) -> None:
    d.srun(d.pick(*TWO_TASKS), "--mpi=none ./app a world")
    d.pin("a", alone("right", "right"))
    d.notices.append("--mpi=")


@form()
def own_masks(d: Draft) -> None:
    d.srun(d.pick(*ONE_NODE), f"{d.typed} --cpu-bind={d.pick('map_cpu:1,0', 'mask_cpu:3,1', 'mask_cpu:3')} ./app a world")
    d.pin("a", world(2))


@form(lambda site, mpi: not site.omni_path and not mpi.from_conda)  # those need variables
def exported(d: Draft) -> None:
    shape, flags = d.pick(*TWO_TASKS), d.pick(d.typed, "")
    export = d.pick("NONE", "NONE", "ALL,CASE=1", "PATH,HOME")
    # Such a job would not see the variable by which the comparison switches fabprep off.
    allocation = f'{shape.flags} --export={export} --fabprep="${{FABPREP_OPTIONS:-on}}"'
    if d.pick(True, False):
        d.sbatch(allocation, words("srun", flags, "./app a world"))
    else:
        d.shell(words("srun", allocation, flags, "./app a world"))
    d.pin_joined("a", shape, flags)


@form()
def steps_in_turn(d: Draft) -> None:
    shape, flags = d.pick(*TWO_TASKS), words(d.typed, d.pick(*STEP_FLAGS))
    d.job(shape.flags, "srun -N1 -n1 ./plain before", f"srun {flags} ./app a world", "srun ./plain after")
    d.pin("before", alone(""))
    d.pin_joined("a", shape, flags)
    d.pin("after", alone("", ""))


@form()
def exit_status(d: Draft) -> None:
    d.status = d.pick(1, 3, 42)
    d.srun(d.pick(*TWO_TASKS), f"./plain a exit {d.status}")
    d.pin("a", alone("", ""))


@form()
def case_on_input(d: Draft) -> None:
    d.file("case", "wing")
    d.srun(d.pick(*TWO_TASKS), f"{d.typed} {d.pick('--input=case ./app a read', './app a read <case')}")
    d.pin("a", ("size=2 solved=wing", "size=2 helped"))


@form()
def coupled_multi_prog(d: Draft) -> None:
    shape, flags = d.pick(*SEVERAL), d.pick(d.typed, "")
    rest = d.pick("*", f"1-{shape.tasks - 1}")
    d.multi_prog(shape, flags, "# coupler and model", "0 ./app a world", f"{rest} ./other a world")
    d.pin_joined("a", shape, flags)


@form(lambda site, mpi: mpi.pmi == "pmix" and couples(site, mpi))
def coupled_step(d: Draft) -> None:
    flags, second = d.pick(d.typed, ""), d.pick(1, 2)
    d.job("-N2 -n4", words("srun", flags, f"-N1 -n1 -w n1 ./app a world : -N1 -n{second} -w n2 ./other a world"))
    d.pin_joined("a", Shape("", 1 + second), flags)


@form(lambda site, mpi: mpi.name.startswith("mpich"))  # Intel MPI is joined by pmix
def coupled_step_without_server(d: Draft) -> None:
    """In a heterogeneous step of a plain job, Slurm's pmi2 mostly hangs or fails to start."""
    d.job("-N2 -n4", "srun -N1 -n1 -w n1 ./app a world : -N1 -n1 -w n2 ./other a world")
    d.pin("a", alone("right", "right"))
    d.allowed.append("heterogeneous|--mpi=")


@form(couples)
def coupled_step_in_coupled_job(d: Draft) -> None:
    flags = d.pick(d.typed, "")
    d.job("-n1 -w n1 : -n1 -w n2", words("srun", flags, "./app a world : ./other a world"))
    d.pin_joined("a", Shape("", 2), flags)


@form(couples)
def coupled_job(d: Draft) -> None:
    flags = d.pick(d.typed, "")
    d.shell(words("srun", flags, "-n1 -w n1 ./app a world : -n1", d.pick("", "-c2"), "-w n2 ./other a world"))
    d.pin_joined("a", Shape("", 2), flags)


@form()
def wrapper_tool(d: Draft) -> None:
    shape, flags = d.pick(*TWO_TASKS), d.pick(d.typed, "")
    tool = d.pick("env A=b", "nice -n 1", "timeout 600", "stdbuf -oL", "numactl -l", "env -u A nice", "fabprep exec --")
    d.srun(shape, words(flags, tool, "./app a world"))
    d.pin_joined("a", shape, flags)


@form()
def wrapper_script(d: Draft) -> None:
    shape = d.pick(*TWO_TASKS)
    d.program("wrapper", "export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID", d.pick('exec "$@"', '"$@"', 'exec fabprep exec -- "$@"'))
    d.srun(shape, f"{d.typed} ./wrapper ./app a world")
    d.pin("a", world(2), threads=shape.threads)
