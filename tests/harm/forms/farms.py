"""Steps whose tasks each solve a case of their own, and would lose it in one world."""
from draft import SEVERAL, TWO_TASKS, Draft, alone, form, starts_alone, words

HOW_TO_JOIN = "--mpi="
FARM_FLAGS = ("", "", "--exact", "--overlap", "-c1")


def pin_cases(d: Draft, count: int, name: str = "a") -> None:
    d.pin(name, alone(*(f"solved=c{i}" for i in range(count))))


@form(starts_alone)
def farm_multi_prog(d: Draft) -> None:
    shape, wrapper = d.pick(*SEVERAL), d.pick("", "", "env A=b", "nice")
    d.multi_prog(shape, d.pick(*FARM_FLAGS), *(words(str(i), wrapper, f"./app a case c{i}") for i in range(shape.tasks)))
    pin_cases(d, shape.tasks)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def farm_task_number(d: Draft) -> None:
    shape = d.pick(*SEVERAL)
    line = d.pick("* ./app a case c%t", f"0-{shape.tasks - 1} ./app a case c{d.pick('%t', '%o')}")
    d.multi_prog(shape, d.pick(*FARM_FLAGS), line)
    pin_cases(d, shape.tasks)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def farm_input(d: Draft) -> None:
    shape = d.pick(*SEVERAL)
    d.shell(*(f"echo c{i} >in.{i}" for i in range(shape.tasks)))
    d.shell("mkfifo silent")  # srun hangs if its own input ends while the tasks read files
    flag = d.pick("--input=in.%t", "--input in.%t", "-i in.%t")
    d.srun(shape, words(d.pick(*FARM_FLAGS), flag, "./app a read <>silent"))
    pin_cases(d, shape.tasks)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def farm_components(d: Draft) -> None:
    second = d.pick("./app", "./app", '"$PWD/app"')
    d.job("-N2 -n4", f"srun -N1 -n1 -w n1 ./app a case c0 : -N1 -n1 -w n2 {second} a case c1")
    pin_cases(d, 2)
    d.notices.append(HOW_TO_JOIN)


@form()
def farm_joined_on_request(d: Draft) -> None:
    d.multi_prog(d.pick(*TWO_TASKS), d.typed, "* ./app a case c%t")
    d.pin("a", ("size=2 solved=c0", "size=2 helped"))


@form(starts_alone)
def farm_script(d: Draft) -> None:
    shape = d.pick(*SEVERAL)
    d.program("worker", d.pick("exec ", "") + './app a case "c$SLURM_PROCID"')
    d.srun(shape, words(d.pick(*FARM_FLAGS), d.pick("./worker", "bash worker")))
    pin_cases(d, shape.tasks)
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def farm_two_in_turn(d: Draft) -> None:
    d.srun(d.pick(*TWO_TASKS), "sh -c './app a case c$SLURM_PROCID && ./other b case c$SLURM_PROCID'")
    pin_cases(d, 2)
    pin_cases(d, 2, "b")
    d.notices.append(HOW_TO_JOIN)


@form(starts_alone)
def farm_with_monitor(d: Draft) -> None:
    d.multi_prog(d.pick(*TWO_TASKS), "", "0 ./app a case c0", "1 ./plain a case c1")
    pin_cases(d, 2)


@form()
def farm_without_mpi(d: Draft) -> None:
    shape = d.pick(*SEVERAL)
    d.multi_prog(shape, d.pick(*FARM_FLAGS), "* ./plain a case c%t")
    pin_cases(d, shape.tasks)
