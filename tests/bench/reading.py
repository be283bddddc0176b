#!/usr/bin/env python3
"""Measure `fabprep report` on a million lines, and `fabprep inspect` on a thousand made-up nodes.

    reading.py FABPREP FOLDER        needs 700 MB in FOLDER; exits 1 if a target is missed
"""
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
LINES = 1_000_000
SECONDS_MAX, MEGABYTES_MAX = 10, 100


def write_log(path: Path, forged: bool) -> None:
    """A real line with a finding, spread over users, programs and nodes; or with no name used twice."""
    sample = (TESTS / "data/step-log-v1.jsonl").read_text().splitlines()[2]
    for old, new in (('"job":3', '"job":%d'), ('"uid":5', '"uid":%d'), ('"n1"', '"n%d"'), ("/ring", "/app%d"),
                     ('["key"]', '["key","rule-%d"]')):
        sample = sample.replace(old, new)
    with path.open("w") as out:
        for i in range(LINES):
            names = (i, i + 1, 5, i, i) if forged else (i % 1000, i + 1, i % 50, i % 50, i % 20)
            out.write(sample % names + "\n")


def measure(title: str, command: list[str], path: str = "") -> bool:
    start = time.monotonic()
    env = dict(os.environ, PATH=path + os.environ["PATH"])
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6
    print(f"{title:56} {seconds:5.1f} s, {usage.ru_utime + usage.ru_stime:5.1f} s of CPU, {megabytes:4.0f} MB")
    return status == 0 and seconds < SECONDS_MAX and megabytes < MEGABYTES_MAX


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    fabprep, log, slurm = sys.argv[1], Path(sys.argv[2]) / "million.log", Path(sys.argv[2]) / "made-up-slurm"
    write_log(log, forged=False)
    met = [measure(f"report, a million lines of {log.stat().st_size // LINES} bytes", [fabprep, "report", str(log)])]
    write_log(log, forged=True)
    met.append(measure("report --user, with no name used twice", [fabprep, "report", "--json", "--user", "5", str(log)]))
    log.unlink()
    subprocess.run([TESTS / "tools/make-running-job", slurm, "1000", "128"], check=True)
    measure("inspect, the answers of 1,000 nodes with 128 ranks", [fabprep, "inspect", "--timeout", "600", "17"], f"{slurm}:")
    shutil.rmtree(slurm)
    sys.exit(not all(met))


main()
