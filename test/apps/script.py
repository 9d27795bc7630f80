"""Known traffic through mpi4py. Rank 0 keeps the other waiting in relax()."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def relax() -> None:
    if world.rank == 0:
        time.sleep(0.2)
    world.Barrier()


peer = 1 - world.rank
world.Sendrecv(bytearray(1234), peer, 0, bytearray(1234), peer, 0)
relax()
