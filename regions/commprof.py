"""Marks regions of a program, so that commprof gives its figures for each.

    with commprof.region("solve"):    # or commprof_begin("solve") ... commprof_end("solve")
        ...

Copy this file into your project. Without commprof the calls do nothing.
SPDX-License-Identifier: MIT
"""

import contextlib
import ctypes
from typing import Callable, Iterator


def _marker(symbol: str) -> Callable[[str], None]:
    try:
        function = getattr(ctypes.PyDLL(None), symbol)
    except (AttributeError, OSError, TypeError):
        return lambda name: None
    function.argtypes, function.restype = [ctypes.c_char_p], None

    def mark(name: str) -> None:
        function(str(name).encode(errors="replace"))

    return mark


commprof_begin = _marker("commprof_begin")
commprof_end = _marker("commprof_end")


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """Marks a with block, or as a decorator a function."""
    commprof_begin(name)
    try:
        yield
    finally:
        commprof_end(name)
