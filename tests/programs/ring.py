"""Prints the size of its world from rank 0, once a sum over all ranks has come out right."""

from mpi4py import MPI

world = MPI.COMM_WORLD
assert world.allreduce(world.rank + 1) == world.size * (world.size + 1) // 2
assert world.bcast(bytes(range(256)) * 4096) == bytes(range(256)) * 4096
if world.rank == 0:
    print(f"ring n={world.size}")
