"""What one run of a launch did."""
import re
from dataclasses import dataclass

TASK = re.compile(r"^task \S+ (\S+) id=(\d+) node=(\S+) key=([01]) cpus=([\d,]*) (size=(\d+).*)$", re.MULTILINE)


@dataclass(frozen=True)
class Task:
    step: str
    id: int
    node: str
    has_key: bool
    cpus: frozenset[int]
    size: int
    result: str


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if it did not end
    out: str
    err: str = ""

    def tasks(self, step: str | None = None) -> list[Task]:
        found = (Task(name, int(number), node, key == "1", frozenset(map(int, cpus.split(",")[:-1])), int(size), result)
                 for name, number, node, key, cpus, result, size in TASK.findall(self.out))
        return sorted((task for task in found if step in (None, task.step)), key=lambda task: (task.step, task.id))

    def notices(self) -> list[str]:
        return re.findall(r"(?:^| )(fabprep: .*)", f"{self.out}\n{self.err}", re.MULTILINE)
