"""Compares a launch's two outcomes with each other and with its pins.

A complaint starts with its kind. "rig" means that the run under off is not what was pinned, or that
fabprep was not switched as meant, so that the comparison proves nothing. All others are harm.
"""
import re
from collections.abc import Iterator

from launch import Launch, Step
from outcome import Outcome, Task


def results(outcome: Outcome, step: Step) -> list[str]:
    return sorted(task.result for task in outcome.tasks(step.name))


def check_rig(launch: Launch, off: Outcome) -> Iterator[str]:
    if off.status is None:
        yield "rig: it did not end under off"
    elif not launch.runs_under_off:
        if off.status == 0:
            yield "rig: it is pinned to fail under off, but ran"
    else:
        if off.status != launch.status:
            yield f"rig: status {off.status} under off, not {launch.status}"
        for step in launch.steps:
            if results(off, step) != sorted(step.off or ()):
                yield f"rig: step {step.name} gave {results(off, step)} under off, not {sorted(step.off or ())}"
    if off.notices() or any(task.has_key for task in off.tasks()):
        yield "rig: fabprep acted under off"


def may_be_dealt(step: Step, tasks: list[Task]) -> bool:
    return len(tasks) > 1 and not step.overlap and all(task.size > 1 for task in tasks)


def check_node(step: Step, before: list[Task], after: list[Task]) -> Iterator[str]:
    """Since a step keeps its CPUs as a whole, steps that run at once cannot be pushed onto one part."""
    had, has = [sorted(task.cpus) for task in before], [sorted(task.cpus) for task in after]
    if had == has:
        return
    change = f"cpus: step {step.name} on {after[0].node} had {had} and has {has}"
    union = frozenset().union(*(task.cpus for task in after))
    if not may_be_dealt(step, after):
        yield f"{change}, but must keep its CPUs"
    elif union != frozenset().union(*(task.cpus for task in before)):
        yield f"{change}, which are other CPUs in all"
    elif sum(map(len, has)) != len(union):
        yield f"{change}, which are not disjoint"
    elif any(len(new) < min(step.threads, len(old)) for old, new in zip(had, has)):
        yield f"{change}, but each task asked for {step.threads}"


def check_cpus(step: Step, before: list[Task], after: list[Task]) -> Iterator[str]:
    if [(task.id, task.node) for task in before] != [(task.id, task.node) for task in after]:
        yield f"cpus: the tasks of step {step.name} are on other nodes"
        return
    for node in sorted({task.node for task in after}):
        yield from check_node(step, [t for t in before if t.node == node], [t for t in after if t.node == node])


def check_step(step: Step, off: Outcome, on: Outcome) -> Iterator[str]:
    before, after = off.tasks(step.name), on.tasks(step.name)
    expected = sorted(step.improved or step.off or ())
    if results(on, step) != expected:
        yield f"results: step {step.name} gave {results(on, step)}, not {expected}"
    elif len(before) == len(after):
        if not step.improved and [task.result for task in before] != [task.result for task in after]:
            yield f"results: the tasks of step {step.name} do not give what they gave under off"
        yield from check_cpus(step, before, after)
    if step.planned and not all(task.has_key for task in after):
        yield f"rig: fabprep did not act on step {step.name}"


def check_notices(launch: Launch, on: Outcome) -> Iterator[str]:
    notices = on.notices()
    if launch.site.omni_path and not launch.mpi.has_psm2:  # such an MPI is not healthy there
        notices = [notice for notice in notices if "has neither PSM2" not in notice]
    if launch.site.has_dead_link:  # nor is such a node, which says so once for each step
        told = [notice for notice in notices if re.search(r"link of \S+ is down", notice)]
        for notice in told[:max(len(launch.steps), 1)]:
            notices.remove(notice)
    for pattern in launch.notices + launch.allowed:
        match = next((notice for notice in notices if re.search(pattern, notice)), None)
        if match:
            notices.remove(match)
        elif pattern in launch.notices:
            yield f"notice: none mentions {pattern}"
    for notice in notices:
        yield f"notice: unexpected: {notice}"


def judge(launch: Launch, off: Outcome, on: Outcome) -> list[str]:
    complaints = list(check_rig(launch, off))
    if on.status is None:
        return [*complaints, "hang: it did not end with fabprep"]
    if on.status != launch.status:
        complaints.append(f"status: {on.status}, not {launch.status}")
    for step in launch.steps:
        complaints += check_step(step, off, on)
    if unknown := {task.step for task in off.tasks() + on.tasks()} - {step.name for step in launch.steps}:
        complaints.append(f"rig: no pin for the steps {sorted(unknown)}")
    return [*complaints, *check_notices(launch, on)]
