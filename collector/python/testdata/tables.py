"""Prints the line tables of much real code, each with the line of every instruction as Python itself finds it."""
import argparse
import base64
import ctypes
import json
import sys
import types

line_of = ctypes.pythonapi.PyCode_Addr2Line
line_of.argtypes = [ctypes.py_object, ctypes.c_int]


def tell(code):
    table = code.co_lnotab if sys.version_info < (3, 10) else code.co_linetable
    lines = [line_of(code, offset) for offset in range(0, len(code.co_code), 2)]
    print(json.dumps({"Minor": sys.version_info.minor, "Name": code.co_name, "First": code.co_firstlineno, "Lines": lines,
                      "Table": base64.b64encode(table).decode()}))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            tell(constant)


with open(argparse.__file__) as file:
    tell(compile(file.read(), "real", "exec"))
tell(compile("f(a," + "\n" * 70000 + "b)\nx = " + "+".join(["y"] * 300) + "\nz", "leaps", "exec"))
