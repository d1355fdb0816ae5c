"""Leaving as little as possible for a fork to import."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import warnings
from importlib.machinery import SourceFileLoader
from os import write
from types import CodeType
from typing import Any, Callable

from .heap import is_installed, is_standard

MOST_BYTES = 1 << 16
# The server compiles for at most about this many seconds between two candidates.
COMPILING_TIME = 3
# Importing these does more than define things.
NEVER_PRELOADED = {"__main__", "antigravity", "idlelib", "test", "this"}


class BeforeProject:
    """A finder that finds nothing, and calls `act` before the first of the project's modules."""

    def __init__(self, act: Callable[[], None], *, passes_conftest: bool) -> None:
        self._act, self._passes_conftest = act, passes_conftest
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        finders = [it for it in sys.meta_path if it is not self and hasattr(it, "find_spec")]
        spec = next(filter(None, (it.find_spec(name, path, target) for it in finders)), None)
        file = spec.origin if spec is not None and spec.has_location else None
        if file is None or is_installed(file):
            return
        is_conftest = self._passes_conftest and os.path.basename(file) == "conftest.py"
        is_empty = os.path.isfile(file) and not os.path.getsize(file)
        if not is_conftest and not is_empty:
            self.act_now()

    def act_now(self) -> None:
        """Does nothing the second time."""
        if self in sys.meta_path:
            # Python may be going through the list.
            sys.meta_path = [it for it in sys.meta_path if it is not self]
            self._act()


class StandardModules:
    """Those that the first fork needed, which the server then imports for all later ones."""

    def __init__(self) -> None:
        self._names = os.memfd_create("modules")
        self._is_loaded = False

    def note(self) -> None:
        if not self._is_loaded:
            names = [name for name, module in list(sys.modules.items()) if is_standard(module)]
            os.pwrite(self._names, " ".join(names).encode(), 0)

    def load(self) -> None:
        names = [] if self._is_loaded else os.pread(self._names, MOST_BYTES, 0).decode().split()
        for name in names:
            if name.partition(".")[0] not in NEVER_PRELOADED:
                with contextlib.suppress(Exception), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    __import__(name)
        self._is_loaded |= bool(names)


class LateModules:
    """Those that tests import as they run, which the server then compiles for later forks."""

    def __init__(self) -> None:
        self._noted, self._read_to = os.memfd_create("late"), 0
        self._waiting: set[str] = set()
        # By path: the source and its code, unless that does not compile.
        self._code: dict[str, tuple[bytes, CodeType] | None] = {}
        self._compile: Any = SourceFileLoader.source_to_code

    def install(self) -> None:
        def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
            if type(data) is not bytes or type(path) is not str or options:
                return self._compile(loader, data, path, *more, **options)
            if path not in self._code:
                with contextlib.suppress(OSError):  # a test may have closed it
                    write(self._noted, os.fsencode(path) + b"\0")
            known = self._code.get(path)
            if known is None or known[0] != data:
                known = self._code[path] = data, self._compile(loader, data, path, *more)
            return known[1]

        SourceFileLoader.source_to_code = source_to_code  # type: ignore

    def compile(self, edited: Callable[[], set[str]]) -> None:
        """Leaves for later the files that do not hold their own text now."""
        noted = os.pread(self._noted, MOST_BYTES, self._read_to).rpartition(b"\0")[0]
        if not noted and not self._waiting:
            return
        self._read_to += len(noted) + bool(noted)
        self._waiting.update(map(os.fsdecode, noted.split(b"\0")))
        end = time.monotonic() + COMPILING_TIME
        for path in self._waiting - edited():
            if time.monotonic() > end:
                break
            self._waiting.remove(path)
            if path not in self._code and os.path.isfile(path):
                self._add(path)

    def _add(self, path: str) -> None:
        self._code[path] = None
        with contextlib.suppress(Exception), warnings.catch_warnings(), open(path, "rb") as file:
            # One that warns is left to the forks, since the tests may treat that as an error.
            warnings.simplefilter("error")
            source = file.read()
            self._code[path] = source, self._compile(SourceFileLoader("", path), source, path)
