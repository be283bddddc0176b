"""Runs generated launches under off and with fabprep, and reports each that differs.

tests/slurm/no_harm.bats runs this, with the variables of scripts/test. It exits 1 on any complaint.
"""
import argparse
import os
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import generate
from cluster import ClusterError, Rig
from judge import judge
from launch import Launch
from outcome import Outcome
from sites import MPIS, SLURM

MOST_PER_CLUSTER = 40
MOST_LINES = 25


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", choices=MPIS)
    parser.add_argument("--slurm-prefix", metavar="PREFIX", default="", help="of a Slurm in place of the release's own")
    parser.add_argument("--slurm", metavar="YY.MM", help="that Slurm's release")
    parser.add_argument("--build", metavar="NAME", help="the build of scripts/test that is for it")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--full", action="store_true", help="all launches, and not the sample")
    parser.add_argument("--launch", metavar="GLOB", help="those of all launches whose name matches")
    parser.add_argument("--no-conda", action="store_true", help="only the release's own MPIs")
    parser.add_argument("--list", action="store_true", help="print the launches, and run none")
    parser.add_argument("--clusters", type=int, default=6, help="side by side; most of a launch is waiting")
    parser.add_argument("--limit", type=int, default=60, help="seconds after which a launch counts as hung")
    return parser.parse_args()


def batches(launches: list[Launch], clusters: int) -> list[list[Launch]]:
    """Lists for one cluster each, the longest first."""
    size = min(MOST_PER_CLUSTER, len(launches) // (2 * clusters) + 1)
    found = []
    for site in dict.fromkeys(launch.site for launch in launches):
        own = [launch for launch in launches if launch.site == site]
        count = -(-len(own) // size)
        found += [own[start::count] for start in range(count)]
    return sorted(found, key=len, reverse=True)


def show(mode: str, outcome: Outcome) -> str:
    lines = outcome.out.splitlines()[:MOST_LINES] + outcome.err.splitlines()[:MOST_LINES]
    ending = "did not end" if outcome.status is None else f"status {outcome.status}"
    return f"  {mode}: {ending}\n" + "".join(f"    {line}\n" for line in lines)


def report(options: argparse.Namespace, launch: Launch, off: Outcome, on: Outcome, complaints: list[str]) -> str:
    return (f"FAILED {launch.name}, seed {options.seed}\n" + "".join(f"  {line}\n" for line in complaints)
            + f"  again: scripts/test --slurm {options.slurm_prefix or SLURM[options.release]} --seed {options.seed}"
            + f" --launch {launch.name} tests/slurm/no_harm.bats\n"
            + f"  script:\n{textwrap.indent(launch.script, '    ')}{show('off', off)}{show('on', on)}")


def compare(options: argparse.Namespace, rig: Rig, batch: list[Launch]) -> int:
    """Returns the number of launches that failed."""
    try:
        outcomes = rig.run(batch)
    except ClusterError as error:
        print(f"FAILED {' '.join(launch.name for launch in batch)}, seed {options.seed}\n  {error}", flush=True)
        return len(batch)
    reports = [report(options, launch, off, on, complaints)
               for launch, (off, on) in zip(batch, outcomes) if (complaints := judge(launch, off, on))]
    print("".join(reports), end="", flush=True)
    return len(reports)


def main() -> int:
    options = read_arguments()
    if options.slurm:
        SLURM[options.release] = options.slurm
    launches = [launch for launch in generate.launches(options.release, options.seed, bool(options.full or options.launch))
                if fnmatchcase(launch.name, options.launch or "*")
                and not (launch.needs_conda and options.no_conda)]
    if not launches:
        sys.exit(f"no launch on {options.release} is named {options.launch}")
    if options.list:
        print("".join(f"{launch.name}\n{textwrap.indent(launch.script, '    ')}" for launch in launches), end="")
        return 0
    os.umask(0o022)
    rig = Rig(options.release, Path(os.environ["FP_STAGE"]), options.limit, options.build, options.slurm_prefix)
    for mpi in dict.fromkeys(launch.mpi for launch in launches):
        rig.programs(mpi)
    start = time.monotonic()
    with ThreadPoolExecutor(options.clusters) as pool:
        failed = sum(pool.map(lambda batch: compare(options, rig, batch), batches(launches, options.clusters)))
    print(f"{len(launches)} launches on {options.release} with seed {options.seed} in {time.monotonic() - start:.0f} s:"
          f" {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
