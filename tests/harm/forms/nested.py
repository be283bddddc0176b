"""Jobs and steps that are started by others, and inherit their variables."""
from draft import Draft, Shape, alone, form, starts_alone, words, world

SUBMIT = "sbatch -Q -N1 -n2 -w n2 inner"


@form()
def job_from_script(d: Draft) -> None:
    flags = d.pick(d.typed, "")
    wait = d.batch_script("inner", words("srun", flags, "./app a world"))
    d.job(d.pick("-n1 -w n1", "-n2 -N1 -w n1"), SUBMIT)
    d.shell(wait)
    d.pin_joined("a", Shape("", 2), flags)


@form(starts_alone)
def job_from_task(d: Draft) -> None:
    wait = d.batch_script("inner", "./other b case next")
    d.srun(Shape("-n1 -w n1", 1), f"./app a run '{SUBMIT}'")
    d.shell(wait)
    d.pin("a", alone("helper=0"))
    d.pin("b", alone("solved=next"))


@form()
def step_from_task(d: Draft) -> None:
    inner = f"srun --overlap -n2 --cpu-bind=none {d.typed} ./app b world"
    d.job("-N1 -n2", f"srun -n1 ./plain a run '{inner}'")
    d.pin("a", alone("helper=0"))
    d.pin("b", world(2), flags=inner)


@form()
def off_step_keeps_own_request(d: Draft) -> None:
    d.sbatch("-n1 -c2", "export SRUN_CPUS_PER_TASK=2", "srun --fabprep=off ./plain a env SRUN_CPUS_PER_TASK")
    d.pin("a", alone("SRUN_CPUS_PER_TASK=2"), planned=False)


@form()
def off_step_gets_back_own_value(d: Draft) -> None:
    name = "OMPI_MCA_orte_precondition_transports"
    d.shell(f"export {name}=1-2")
    d.sbatch("-n1", f"{d.pick('srun --fabprep=off', 'fabprep exec --options off --')} ./plain a env {name}")
    d.pin("a", alone(f"{name}=1-2"), planned=False)
    d.notices.append(name)
