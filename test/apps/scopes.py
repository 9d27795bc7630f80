"""Loads libraries in local scopes and calls them: load:FILE, call:FILE:FUNCTION, unload:FILE."""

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
    elif getattr(loaded[path], function[0])() != 0:
        sys.exit(f"{action} failed")
