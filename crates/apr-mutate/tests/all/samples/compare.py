"""Runs each patch three ways: applied, instrumented, and reloaded into the unpatched module."""

import __future__

import gc
import os
import re
import signal
import sys
import types


def load(path):
    module = types.ModuleType("tangle")
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), module.__dict__)
    return module


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_objects(constant)


def reloaded(folder):
    module = load("tangle.py")
    for entry in os.listdir(folder):
        name, line = entry.split("@")
        with open(os.path.join(folder, entry), "rb") as file:
            stub = compile(file.read(), "tangle.py", "exec", __future__.annotations.compiler_flag)

        def matches(code, name=name, line=line):
            return (code.co_filename, code.co_name, code.co_firstlineno) == (
                "tangle.py",
                name,
                int(line),
            )

        new = [code for code in code_objects(stub) if matches(code)]
        old = [
            f for f in gc.get_objects() if isinstance(f, types.FunctionType) and matches(f.__code__)
        ]
        if len(new) != 1 or len(old) != 1:
            return None
        if new[0].co_freevars != old[0].__code__.co_freevars:
            return load(folder.replace("reloads", "instrumented.py"))
        old[0].__code__ = new[0]
    return module


def outcome(make, path):
    read, write = os.pipe()
    if os.fork() == 0:
        signal.alarm(10)
        try:
            module = make(path)
            result = (
                [module.tangle(a, b) for a in range(3) for b in range(4)] if module else "not found"
            )
        except SyntaxError as error:
            result = "%s in %s" % (error, path)
        except Exception as error:
            result = type(error).__name__
        os.write(write, re.sub("0x[0-9a-f]+", "", repr(result)).encode()[:4000])
        os._exit(0)
    os.close(write)
    status = os.wait()[1]
    with os.fdopen(read, "rb") as pipe:
        return None if os.WEXITSTATUS(status) == 99 else pipe.read()


board, count = sys.argv[1], int(sys.argv[2])
with open(board, "rb") as file:
    armed = file.read()
compared = 0
for n in range(count):
    with open(board, "r+b") as file:
        file.write(armed)
    instrumented = outcome(load, "%d/instrumented.py" % n)
    if instrumented is None:
        continue
    results = {instrumented, outcome(load, "%d/applied.py" % n)}
    if os.path.isdir("%d/reloads" % n):
        with open(board, "r+b") as file:
            file.write(armed)
        results.add(outcome(reloaded, "%d/reloads" % n))
    assert len(results) == 1, (n, results)
    compared += 1
print(compared)
