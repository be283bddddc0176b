"""Programs behind a wrapper script, Python or a container: joined where that is sure, and else left apart."""
from draft import SEVERAL, TWO_NODES, TWO_TASKS, Draft, alone, form, starts_alone, words
from sites import Mpi, Site

from .farms import FARM_FLAGS, HOW_TO_JOIN, pin_cases

PICK_GPU = "export CUDA_VISIBLE_DEVICES=$((SLURM_LOCALID % 4))"


def has_mpi4py(site: Site, mpi: Mpi) -> bool:
    return mpi.name in ("openmpi", "mpich-5")


def has_lone_mpi4py(site: Site, mpi: Mpi) -> bool:
    return has_mpi4py(site, mpi) and mpi.starts_alone


def has_image(site: Site, mpi: Mpi) -> bool:
    return mpi.name == "mpich" and not any(site.cards)


@form()
def untyped_wrapper(d: Draft) -> None:
    shape = d.pick(*SEVERAL)
    d.program("gpu", PICK_GPU, d.pick('exec "$@"', '"$@"', "exec $*"))
    d.program("run", "ulimit -c 0", d.pick("./app a world", 'exec ./gpu "$PWD/app" a world'))
    d.srun(shape, d.pick("./gpu ./app a world", "./run", "bash run", "./gpu ./run", "bash -c 'umask 022; ./app a world'"))
    d.pin_joined("a", shape, "")


@form(starts_alone)
def wrapper_in_a_loop(d: Draft) -> None:
    d.program("sweep", 'for step in a b; do "$@" "$step" case c0; done')
    d.srun(d.pick(*TWO_TASKS), "./sweep ./app")
    for step in "ab":
        d.pin(step, alone("solved=c0", "solved=c0"))
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def wrapper_for_some_tasks(d: Draft) -> None:
    d.program("first", d.pick('[ "$SLURM_PROCID" = 0 ] || exit 0; exec "$@"', 'if ((SLURM_PROCID == 0)); then "$@"; fi'))
    d.srun(d.pick(*SEVERAL), "./first ./app a case c0")
    pin_cases(d, 1)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def unreadable_driver(d: Draft) -> None:
    d.file("driver.pl", 'exec "./app", "a", "case", "c$ENV{SLURM_PROCID}";')
    d.srun(d.pick(*TWO_TASKS), "perl driver.pl")
    pin_cases(d, 2)


@form()
def named_stack(d: Draft) -> None:
    shape = d.pick(*TWO_TASKS)
    d.file("driver.pl", 'exec "./app", "a", "world";')
    d.srun(shape, "--fabprep=stack=./app perl driver.pl")
    d.pin_joined("a", shape, "")


@form(has_mpi4py)
def python_world(d: Draft) -> None:
    shape = d.pick(*TWO_TASKS)
    d.file("main.py", "from work import work", 'work("a")')
    d.program("gpu", PICK_GPU, 'exec "$@"')
    d.srun(shape, words(d.pick("", "./gpu", "env A=b"), '"$MPI4PY"', d.pick("main.py", "-m main", "-u -m mpi4py main.py", "-c 'import main'")))
    d.pin_joined("a", shape, "")


@form(has_lone_mpi4py)
def python_farm(d: Draft) -> None:
    d.file("main.py", "import os, work", 'task = os.environ["SLURM_PROCID"]', 'work.work("a", f"c{task}")')
    d.srun(d.pick(*TWO_TASKS), words(d.pick(*FARM_FLAGS), '"$MPI4PY" main.py'))
    pin_cases(d, 2)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def python_starts_programs(d: Draft) -> None:
    d.file("main.py", "import subprocess", 'for step in "ab": subprocess.run(["./app", step, "case", "c0"], check=True)')
    d.srun(d.pick(*TWO_TASKS), "python3 main.py")
    for step in "ab":
        d.pin(step, alone("solved=c0", "solved=c0"))


@form()
def torch_option_without_torch(d: Draft) -> None:
    shape = d.pick(*TWO_TASKS)
    d.srun(shape, f"{d.typed} --fabprep=torch=on ./app a world")
    d.pin_joined("a", shape, d.typed)


@form(has_image)
def container_world(d: Draft) -> None:
    d.srun(d.pick(*TWO_NODES), words('"$APPTAINER" exec', d.pick("", "--cleanenv", "--containall"), '"$IMAGE" ring a world'))
    d.pin("a", alone("right", "right"), ("size=2 right",) * 2)


@form(has_image)
def container_farm(d: Draft) -> None:
    d.program("worker", 'exec "$APPTAINER" exec "$IMAGE" ring a case "c$SLURM_PROCID"')
    d.srun(d.pick(*TWO_TASKS), "./worker")
    pin_cases(d, 2)
    d.notices.append(HOW_TO_JOIN)
