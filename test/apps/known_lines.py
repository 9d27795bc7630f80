"""Half of the time goes to a loop in Python and half to the BLAS. With an argument, two ranks wait for each other for ever."""
import sys
import time


def loop(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for i in range(20000): seconds = seconds * 0.5 + i  # @loop


def multiply(matrix, seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        matrix @ matrix  # @multiply


def main():
    if len(sys.argv) > 1:
        from mpi4py import MPI
        MPI.COMM_WORLD.Recv(bytearray(1), source=1 - MPI.COMM_WORLD.rank)  # @hang
    import numpy
    matrix = numpy.ones((300, 300))
    for _ in range(5):
        loop(0.5)
        multiply(matrix, 0.5)


main()
