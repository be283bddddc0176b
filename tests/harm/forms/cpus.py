"""What steps ask for and which CPUs they get, alone and side by side."""
from draft import ONE_NODE, ONE_TASK, SEVERAL, STEP_FLAGS, TWO_TASKS, Draft, alone, form, words, world
from sites import Mpi, Site


def ignores_jobs_c(site: Site, mpi: Mpi) -> bool:
    """Later, srun takes the job's --cpus-per-task, and these launches fail without fabprep."""
    return site.slurm == "22.05"


def server_and_client(d: Draft, server: str, client: str) -> list[str]:
    """Neither ends unless both run at once. The server starts first, so that it always gets the same CPUs."""
    d.shell("mkfifo up down")
    return [f"{server} server serve &", "read -r <up", f"{client} client call", "wait $!"]


def pin_meeting(d: Draft, results: tuple[str, ...], flags: str = "") -> None:
    for name in "server", "client":
        d.pin(name, results, flags=flags)


@form()
def tasks_without_mpi(d: Draft) -> None:
    shape = d.pick(*SEVERAL, *ONE_TASK)
    d.srun(shape, words(d.pick(*STEP_FLAGS), "./plain a"))
    d.pin("a", alone(*[""] * shape.tasks))


@form()
def tasks_share_cpus(d: Draft) -> None:
    tasks = d.pick(2, 3)
    d.job(d.pick(*ONE_NODE).flags, words(f"srun -n{tasks} --ntasks-per-node={tasks} -O", d.pick("", "-c1"), "./plain a"))
    d.pin("a", alone(*[""] * tasks))


@form()
def threads_repeated(d: Draft) -> None:
    nodes = d.pick(1, 2)
    repeat = d.pick('srun -c "$SLURM_CPUS_PER_TASK"', "SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK srun", "srun")
    d.job(f"-N{nodes} -n{nodes} -c2", "export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK", f"{repeat} {d.typed} ./app a world")
    d.pin("a", world(nodes), threads=2)


@form(ignores_jobs_c)
def server_and_client_in_one_task(d: Draft) -> None:
    d.sbatch("-n1 -c2", *server_and_client(d, "srun -n1 --exact ./plain", "srun -n1 --exact ./plain"))
    pin_meeting(d, alone("met"))


@form()
def server_and_client_exact(d: Draft) -> None:
    step = words("srun -n1", d.pick("--exact", "--exact -c1", "--exclusive"), d.pick("./plain", f"{d.typed} ./app"))
    d.job(d.pick("-N1 -n2", "-N1 -n2 -c1"), *server_and_client(d, step, step))
    pin_meeting(d, alone("met"))


@form()
def server_and_client_overlap(d: Draft) -> None:
    step = words("srun --overlap -n1", d.pick("./plain", f"{d.typed} ./app"))
    d.sbatch("-N1 -n2 -c1", *server_and_client(d, step, step))
    pin_meeting(d, alone("met"), "--overlap")


@form()
def worlds_overlap(d: Draft) -> None:
    step = words("srun --overlap", d.typed, d.pick("", "-c1"), "./app")
    d.job(d.pick(*TWO_TASKS).flags, *server_and_client(d, step, step))
    pin_meeting(d, world(2, "met"), "--overlap")


@form()
def jobs_share_a_node(d: Draft) -> None:
    step = words("srun -n1 -w n1", d.pick("", "-c1"), d.pick("./plain", f"{d.typed} ./app"))
    d.shell(*server_and_client(d, step, step))
    pin_meeting(d, alone("met"))


@form(ignores_jobs_c)
def threads_become_tasks(d: Draft) -> None:
    d.sbatch("-n1 -c2", "unset SLURM_CPUS_PER_TASK", "srun -n2 ./plain a")
    d.pin("a", alone("", ""))


@form()
def exclusive_node_for_one_cpu(d: Draft) -> None:
    d.sbatch("--exclusive -n1 -c1", "srun " + d.pick("./plain a", f"{d.typed} ./app a"))
    d.pin("a", alone(""))


@form()
def request_is_untouched(d: Draft) -> None:
    d.sbatch(d.pick("-n1 -c2", "-N2 -n2 -c2"), "./plain script env SRUN_CPUS_PER_TASK")
    d.pin("script", alone("SRUN_CPUS_PER_TASK=unset"), planned=False)
