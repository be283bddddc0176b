"""The judge, on made-up outcomes."""
import unittest
from dataclasses import replace

from judge import judge
from launch import Launch, Step
from outcome import Outcome
from sites import MPIS, PLAIN

WORLD = Step("a", ("size=2 right",) * 2)
FARM = Step("a", ("size=1 solved=c0", "size=1 solved=c1"))
NOTICE = "fabprep: these tasks stay apart. Fix: --mpi=pmi2\n"


def launch(*steps: Step, notices: tuple[str, ...] = (), allowed: tuple[str, ...] = ()) -> Launch:
    return Launch("made-up", PLAIN, MPIS["debian12"][0], "", steps, 0, notices, allowed)


def tasks(step: Step, *cpus: str, key: int = 1, nodes: str = "11") -> str:
    """The step's pinned lines. Each task's CPUs are digits."""
    return "".join(f"task app {step.name} id={i} node=n{nodes[i]} key={key} cpus={''.join(c + ',' for c in cpus[i])} {result}\n"
                   for i, result in enumerate(step.off or ()))


def off(step: Step, *cpus: str, nodes: str = "11") -> Outcome:
    return Outcome(0, tasks(step, *cpus, key=0, nodes=nodes))


def on(step: Step, *cpus: str, nodes: str = "11") -> Outcome:
    return Outcome(0, tasks(step, *cpus, nodes=nodes))


def kinds(subject: Launch, before: Outcome, after: Outcome) -> set[str]:
    return {complaint.partition(":")[0] for complaint in judge(subject, before, after)}


class Results(unittest.TestCase):
    def check(self, after: Outcome, *expected: str, step: Step = WORLD) -> None:
        self.assertEqual(kinds(launch(step), off(step, "0", "1"), after), set(expected))

    def test_the_same_in_any_order_is_no_harm(self) -> None:
        self.check(Outcome(0, "".join(reversed(tasks(WORLD, "0", "1").splitlines(True))), "srun: a remark\n"))

    def test_hang(self) -> None:
        self.check(replace(on(WORLD, "0", "1"), status=None), "hang")

    def test_status(self) -> None:
        self.check(replace(on(WORLD, "0", "1"), status=17), "status")

    def test_misplaced_messages(self) -> None:
        self.check(on(Step("a", ("size=2 right", "size=2 misplaced=30 right")), "0", "1"), "results")

    def test_lost_case(self) -> None:
        self.check(on(Step("a", ("size=2 solved=c0", "size=2 helped")), "0", "1"), "results", step=FARM)

    def test_exchanged_cases(self) -> None:
        self.check(on(Step("a", ("size=1 solved=c1", "size=1 solved=c0")), "0", "1"), "results", step=FARM)

    def test_missing_task(self) -> None:
        self.check(on(Step("a", ("size=2 right",)), "0"), "results")

    def test_an_improvement_must_be_pinned_and_must_happen(self) -> None:
        apart = Step("a", ("size=1 right",) * 2)
        self.check(on(WORLD, "0", "1"), "results", step=apart)
        self.check(on(WORLD, "0", "1"), step=replace(apart, improved=WORLD.off))
        self.check(on(apart, "0", "1"), "results", step=replace(apart, improved=WORLD.off))


class Rig(unittest.TestCase):
    def test_failing_either_way_is_no_pass(self) -> None:
        self.assertEqual(kinds(launch(WORLD), Outcome(1, ""), Outcome(1, "")), {"rig", "status", "results"})

    def test_hang_under_off(self) -> None:
        self.assertEqual(kinds(launch(WORLD), Outcome(None, ""), on(WORLD, "0", "1")), {"rig"})

    def test_pinned_failure(self) -> None:
        cured = launch(Step("a", None, WORLD.off))
        self.assertEqual(kinds(cured, Outcome(1, ""), on(WORLD, "0", "1")), set())
        self.assertEqual(kinds(cured, off(WORLD, "0", "1"), on(WORLD, "0", "1")), {"rig"})

    def test_both_runs_in_one_mode(self) -> None:
        for outcome in off(WORLD, "0", "1"), on(WORLD, "0", "1"):
            self.assertEqual(kinds(launch(WORLD), outcome, outcome), {"rig"})

    def test_step_without_a_pin(self) -> None:
        self.assertEqual(kinds(launch(), off(WORLD, "0", "1"), on(WORLD, "0", "1")), {"rig"})


class Cpus(unittest.TestCase):
    def harmed(self, step: Step, before: str, after: str, nodes: str = "11") -> bool:
        found = kinds(launch(step), off(step, *before.split(), nodes=nodes), on(step, *after.split(), nodes=nodes))
        self.assertLessEqual(found, {"cpus"})
        return bool(found)

    def test_ranks_may_be_dealt_disjoint_parts_of_all_that_they_had(self) -> None:
        self.assertFalse(self.harmed(WORLD, "0123 0123", "01 23"))
        self.assertFalse(self.harmed(WORLD, "0 1", "1 0"))
        self.assertTrue(self.harmed(WORLD, "0123 0123", "0 1"))
        self.assertTrue(self.harmed(WORLD, "0123 0123", "012 23"))
        self.assertTrue(self.harmed(WORLD, "01 01", "0 12"))

    def test_no_rank_gets_fewer_than_it_asked_for(self) -> None:
        self.assertTrue(self.harmed(replace(WORLD, threads=2), "0123 0123", "0 123"))

    def test_a_nodes_only_task_keeps_its_cpus(self) -> None:
        self.assertTrue(self.harmed(WORLD, "01 01", "0 1", nodes="12"))

    def test_an_overlap_step_keeps_its_cpus(self) -> None:
        self.assertTrue(self.harmed(replace(WORLD, overlap=True), "01 01", "0 1"))

    def test_tasks_that_are_no_world_keep_their_cpus(self) -> None:
        self.assertTrue(self.harmed(FARM, "01 01", "0 1"))

    def test_other_nodes(self) -> None:
        self.assertEqual(kinds(launch(WORLD), off(WORLD, "0", "1"), on(WORLD, "0", "1", nodes="12")), {"cpus"})

    def test_steps_that_run_at_once_are_not_pushed_onto_one_part(self) -> None:
        steps = WORLD, replace(WORLD, name="b")
        before = Outcome(0, "".join(tasks(step, "0123", "0123", key=0) for step in steps))
        after = Outcome(0, "".join(tasks(step, "0", "1") for step in steps))
        self.assertEqual(kinds(launch(*steps), before, after), {"cpus"})


class Notices(unittest.TestCase):
    def passing_counts(self, subject: Launch) -> list[int]:
        return [count for count in range(3)
                if not judge(subject, off(FARM, "0", "1"), replace(on(FARM, "0", "1"), err=NOTICE * count))]

    def test_a_healthy_launch_gets_none(self) -> None:
        self.assertEqual(self.passing_counts(launch(FARM)), [0])

    def test_a_pinned_one_comes_once(self) -> None:
        self.assertEqual(self.passing_counts(launch(FARM, notices=("--mpi=",))), [1])
        self.assertEqual(self.passing_counts(launch(FARM, notices=("docker0",))), [])

    def test_an_allowed_one_comes_at_most_once(self) -> None:
        self.assertEqual(self.passing_counts(launch(FARM, allowed=("--mpi=",))), [0, 1])
