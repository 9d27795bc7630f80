"""Brings a thread to a known place, and prints its stack as Python itself sees it. Usage: scenes.py SCENE main|thread"""
import asyncio
import ctypes
import itertools
import json
import os
import sys
import threading
import time

libc = ctypes.CDLL(None)
LONG = 600
IMPORT = {"function": "import"}


def address(name):
    try:
        return ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, name))
    except ValueError:
        return 0


def stack_pointer(thread):
    while True:
        with open(f"/proc/self/task/{thread}/syscall") as file:
            fields = file.read().split()
        if len(fields) > 2:
            return int(fields[-2], 16)


def announce(result, thread=None):
    frames, frame = [], None if thread else sys._getframe(1)
    while frame:
        code = frame.f_code
        if not code.co_filename.startswith("<frozen importlib."):
            frames.append({"function": getattr(code, "co_qualname", code.co_name), "file": code.co_filename, "line": frame.f_lineno})
        elif frames[-1] != IMPORT:
            frames.append(IMPORT)
        frame = frame.f_back
    thread = thread or int(os.readlink("/proc/thread-self").split("/")[-1])
    symbols = {"Runtime": address("_PyRuntime"), "CodeType": address("PyCode_Type"), "Version": address("Py_Version")}
    symbols["Minor"] = 0 if symbols["Version"] else sys.version_info.minor
    told = {"Process": os.getpid(), "IsMain": thread == os.getpid(), "StackPointer": stack_pointer(thread), "Symbols": symbols}
    print(json.dumps({**told, "Frames": frames}), flush=True)
    return result


def loop():
    for _ in announce(itertools.repeat(None)): pass


def sleep():
    time.sleep(announce(LONG))


def native():
    lock = ctypes.c_int()
    libc.pthread_spin_init(ctypes.byref(lock), 0)
    libc.pthread_spin_lock(ctypes.byref(lock))
    libc.pthread_spin_lock(announce(ctypes.byref(lock)))


def callback():
    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda a, b: sleep())
    libc.qsort((ctypes.c_int * 2)(), 2, 4, compare)


def generators():
    def inner():
        yield 1
        yield sleep()

    def outer():
        yield from inner()

    for _ in (2 * each for each in outer()):
        pass


def coroutines():
    async def inner():
        await asyncio.sleep(0)
        sleep()

    async def outer():
        await inner()

    asyncio.run(outer())


def expression():
    return (
        1
        + len([
            2,
            sleep(),
            3,
        ])
    )


def importing():
    class Slow:
        def find_spec(self, *_):
            sleep()

    sys.meta_path.insert(0, Slow())
    __import__("absent")


def recursion(depth=40):
    return recursion(depth - 1) if depth else sleep()


def deep():
    recursion(500)


class Built:
    def __init__(self, is_last):
        if is_last:
            sleep()


def constructor():
    for count in range(5000):  # enough for the interpreter to specialise the call
        Built(count == 4999)


def größe():
    计算()


def 计算():
    𠀀()


def 𠀀():
    class Name(str):
        pass

    exec(compile("\n" * 1000 + "sleep()", "/home/zoë/🐍.py", "exec").replace(co_name=Name("λ")))


def fork():
    if os.fork() == 0:
        sleep()
    os.wait()


def stranger():
    """A thread that Python does not know, whose stack lies just below that of one that it knows."""
    threading.stack_size(256 << 10)
    threading.Thread(target=time.sleep, args=[LONG]).start()
    before = set(os.listdir("/proc/self/task"))
    libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
    (thread,) = set(os.listdir("/proc/self/task")) - before
    time.sleep(announce(LONG, int(thread)))


def generated():
    """Each function is freed before the next is made, which so gets its addresses."""
    for count in itertools.count():
        names = {"announce": announce, "sys": sys}
        exec(f"def made_{count}():\n    sys.stdin.readline(announce(-1))", names)
        names[f"made_{count}"]()
        names.clear()


def successors():
    """Each thread ends before the next starts, which so gets its stack."""
    for depth in itertools.count():
        thread = threading.Thread(target=nested, args=[depth])
        thread.start()
        thread.join()


def nested(depth):
    return nested(depth - 1) if depth else sys.stdin.readline(announce(-1))


def left(count):
    for _ in range(count): pass


def right(count):
    for _ in range(count): pass


def busy():
    count = announce(int(os.environ.get("COUNT", 5)))
    while True:
        left(count)
        right(count)
        for _ in range(count): pass


if sys.argv[2] == "main":
    globals()[sys.argv[1]]()
else:
    threading.Thread(target=globals()[sys.argv[1]]).start()
    time.sleep(LONG)
