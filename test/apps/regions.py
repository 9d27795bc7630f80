"""The same as "regions nested" in C."""

from commprof import commprof_begin, commprof_end, region
from mpi4py import MPI

world = MPI.COMM_WORLD


def exchange(size):
    other = 1 - world.rank
    world.Sendrecv_replace(bytearray(size), other, 0, other, 0)


for step in range(3):
    with region("solve"):
        commprof_begin("halo")
        exchange(100)
        commprof_end("halo")
        world.Barrier()
exchange(7)
