"""Loads libraries in local scopes and calls them: load:FILE, call:FILE:FUNCTION, unload:FILE, gone:FILE."""

import _ctypes
import ctypes
import sys

loaded = {}
for action in sys.argv[1:]:
    verb, path, *function = action.split(":")
    if verb == "load":
        loaded[path] = ctypes.CDLL(path)
    elif verb == "unload":
        _ctypes.dlclose(loaded.pop(path)._handle)
    elif verb == "gone":
        with open("/proc/self/maps") as maps:
            assert path[1:] not in maps.read(), f"{path} is still loaded"
    elif getattr(loaded[path], function[0])() != 0:
        sys.exit(f"{action} failed")
