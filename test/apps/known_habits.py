"""Things that scripts often do. The argument names one."""
import os
import sys
import threading
import time


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for i in range(4000): seconds = seconds * 0.5 + i  # @loop


def naps():
    for _ in range(2500):
        compute(0.0005)
        time.sleep(0.0002)  # @nap


def threads():
    workers = [threading.Thread(target=compute, args=[1]) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def forks():
    """Four children read their parent's 200 MB, and one of them changes half."""
    data = bytearray(b"x") * 200_000_000
    for child in range(4):
        if os.fork() == 0:
            for at in range(0, 0 if child else len(data) // 2, 4096):
                data[at] = 0
            compute(0.5)
            time.sleep(1)
            os._exit(0)
    for _ in range(4):
        os.wait()


def checkpoints():
    data = b"x" * 40_000_000
    for step in range(10):
        with open(f"state{step}", "wb", buffering=0) as file:
            file.write(b"header")
            file.write(data)
        compute(0.15)
    compute(0.5)  # the bytes of a process's last moment are not counted


globals()[sys.argv[1]]()
