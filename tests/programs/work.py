"""tests/harm/work.c for mpi4py: work(STEP) checks a world, and work(STEP, CASE) solves a case on rank 0."""

import os
import socket

from mpi4py import MPI


def work(step, case=None):
    world = MPI.COMM_WORLD
    if case:
        result = "helped" if world.rank else f"solved={case}"
    else:
        result = "right" if world.allgather(world.rank) == list(range(world.size)) else "wrong"
    # fabprep takes a program that names this variable for a farm.
    number = world.rank if world.size > 1 else os.environ["slurm_procid".upper()]
    cpus = "".join(f"{cpu}," for cpu in sorted(os.sched_getaffinity(0)))
    line = (f"task python {step} id={number} node={socket.gethostname()} "
            f"key={int('FI_OPX_UUID' in os.environ)} cpus={cpus} size={world.size} {result}\n")
    os.write(1, line.encode())
