"""Giving live functions the code of their edited versions."""

from __future__ import annotations
import __future__

import gc
import os
import sys
from collections import defaultdict
from functools import lru_cache
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any, Iterator

from .heap import file_of

FUTURE_FLAGS = __future__.annotations.compiler_flag
# Set by the compiler on a function with neither cells nor free variables, before Python 3.11.
NO_FREE_FLAG = 0x40
SUSPENDED_CODE = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class CannotSwap(Exception):
    """Only a new import would give the edited program's behaviour."""


def nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def descendants(code: CodeType) -> Iterator[CodeType]:
    for child in nested(code):
        yield child
        yield from descendants(child)


class Functions:
    """An index of what was alive when the server was ready to fork."""

    def __init__(self) -> None:
        real_path = lru_cache(maxsize=None)(os.path.realpath)
        self._by_place: dict[tuple[str, str, int], list[CodeType]] = defaultdict(list)
        self._by_code: dict[int, list[FunctionType]] = defaultdict(list)
        self._suspended: set[int] = set()
        self._swapped: list[tuple[FunctionType, CodeType]] = []
        for thing in gc.get_objects():
            kind = type(thing)
            if kind is FunctionType:
                code = thing.__code__
                if id(code) not in self._by_code:
                    place = (real_path(code.co_filename), code.co_name, code.co_firstlineno)
                    self._by_place[place].append(code)
                self._by_code[id(code)].append(thing)
            elif kind in SUSPENDED_CODE:
                self._suspended.add(id(getattr(thing, SUSPENDED_CODE[kind])))
        self._imported = {file for file, _, _ in self._by_place}
        files = filter(None, map(file_of, list(sys.modules.values())))
        self._imported.update(map(real_path, files))

    def apply(self, root: str, edited: list[str], reloads: list[dict[str, Any]]) -> None:
        """Makes this process run the edited files, which are already on the disk."""
        reloaded = {reload["path"] for reload in reloads}
        for path in edited:
            if path not in reloaded and os.path.join(root, path) in self._imported:
                raise CannotSwap
        for reload in reloads:
            file = os.path.join(root, reload["path"])
            if file in self._imported:
                self._reload(file, reload["name"], reload["line"], reload["source"])

    def undo(self) -> None:
        """Gives each function its own code again."""
        while self._swapped:
            function, code = self._swapped.pop()
            function.__code__ = code

    def _reload(self, file: str, name: str, line: int, source: str) -> None:
        versions = self._by_place.get((file, name, line))
        if not versions:
            raise CannotSwap
        for old in versions:
            flags = old.co_flags & FUTURE_FLAGS
            module = compile(source.encode("latin-1"), old.co_filename, "exec", flags, True)
            for new in descendants(module):
                if (new.co_name, new.co_firstlineno) == (name, line):
                    self._swap(old, new)
                    break
            else:
                raise CannotSwap

    def _is_in_use(self, code: CodeType) -> bool:
        if id(code) in self._by_code or id(code) in self._suspended:
            return True
        return any(map(self._is_in_use, nested(code)))

    def _swap(self, old: CodeType, new: CodeType) -> None:
        if id(old) in self._suspended:
            raise CannotSwap
        for function in self._by_code.get(id(old), ()):
            if old.co_freevars != new.co_freevars or (old.co_flags ^ new.co_flags) & ~NO_FREE_FLAG:
                raise CannotSwap
            self._swapped.append((function, old))
            function.__code__ = new
        # Closures that were made at import hold the inner code themselves.
        inner_old, inner_new = nested(old), nested(new)
        if any(map(self._is_in_use, inner_old)):
            if [code.co_name for code in inner_old] != [code.co_name for code in inner_new]:
                raise CannotSwap
            for pair in zip(inner_old, inner_new):
                self._swap(*pair)
