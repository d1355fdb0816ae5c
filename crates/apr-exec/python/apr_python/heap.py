"""Finding the objects in which a test could leave something for the next."""

from __future__ import annotations

import gc
import os
import sys
import types
from collections import deque
from functools import lru_cache
from io import IOBase
from typing import Any, Iterable

CACHED_FUNCTION: Any = type(lru_cache(len))
# The state of these is in the objects that they refer to, and nowhere else.
CONTAINERS = (dict, list, set, deque, types.CellType, CACHED_FUNCTION)
# These never change, but what they hold may.
HOLDERS = (tuple, frozenset, types.MethodType, types.MappingProxyType, property, staticmethod,
           classmethod)
# These hold nothing that is the project's to change. The image sees its board through a view.
LEAVES = (str, bytes, int, float, type(None), memoryview, types.CodeType, types.FrameType,
          types.TracebackType, types.BuiltinFunctionType, types.GetSetDescriptorType,
          types.MemberDescriptorType)
# Test runners keep records of their own, and `_abc` only caches.
UNWATCHED = {"_abc", "_pytest", "apr_pytest", "apr_python", "apr_unittest", "pluggy", "pytest"}
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
PLUGINS = os.path.dirname(os.path.dirname(__file__)) + os.sep
POINTER = tuple.__itemsize__


def attributes(thing: object) -> dict[str, Any]:
    """Its `__dict__`. A plain look-up could run the project's code, or load a lazy module."""
    try:
        found = object.__getattribute__(thing, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return found if type(found) is dict else {}


def file_of(module: object) -> str:
    file = attributes(module).get("__file__")
    return file if isinstance(file, str) else ""


def is_standard(module: object) -> bool:
    file = file_of(module)
    if file:
        return file.startswith(STANDARD_LIBRARY) and "-packages" not in file
    return getattr(attributes(module).get("__spec__"), "origin", "") in ("built-in", "frozen")


def is_installed(file: str) -> bool:
    """Whether it belongs to Python, to an installed package or to these plug-ins."""
    return file.startswith((STANDARD_LIBRARY, PLUGINS)) or "-packages" + os.sep in file


def is_unwatched(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in UNWATCHED


def has_own_fields(kind: type) -> bool:
    """Whether its instances are more than a dictionary and a list of weak references."""
    pointers = (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    return kind.__basicsize__ > object.__basicsize__ + POINTER * pointers


def is_connection(kind: type) -> bool:
    """Whether it stands for something behind a pointer or a socket, as a database's does."""
    closes = any(type(vars(it).get("close")) is types.MethodDescriptorType for it in kind.__mro__)
    return closes and not issubclass(kind, (types.GeneratorType, IOBase))


class Reachable:
    """What can change among all that some roots lead to.

    Of the standard library, only the variables of its modules count, and not what those hold.
    """

    def __init__(self, roots: Iterable[object], seen: set[int]) -> None:
        """Passes over the objects whose ids are in `seen`, and adds to that."""
        # Those whose references can change.
        self.mutable: list[Any] = []
        # Those with fields of their own, such as a counter or a lock.
        self.with_fields: list[object] = []
        # The class of each class's dictionary, by the dictionary's id.
        self.owners: dict[int, type] = {}
        # False if some state lies where it cannot be seen.
        self.is_complete = True
        self._seen, self._pending = seen, list(roots)
        while self._pending:
            thing = self._pending.pop()
            if type(thing) not in LEAVES and id(thing) not in seen:
                seen.add(id(thing))
                self._visit(thing, type(thing))

    def _visit(self, thing: Any, kind: type) -> None:
        if issubclass(kind, types.ModuleType):
            self._visit_module(thing)
        elif issubclass(kind, type):
            self._visit_class(thing)
        elif kind is types.FunctionType:
            self._pending += thing.__defaults__, thing.__kwdefaults__, thing.__closure__
            self._pending += thing.__dict__, sys.modules.get(thing.__globals__.get("__name__"))
            # It may import these when it runs.
            self._pending += map(sys.modules.get, thing.__code__.co_names)
        elif kind in HOLDERS:
            self._pending += gc.get_referents(thing)
        elif not is_unwatched(kind.__module__):
            self._visit_instance(thing, kind)

    def _visit_module(self, module: object) -> None:
        variables = attributes(module)
        if not is_unwatched(variables.get("__name__")):
            self.mutable.append(variables)
            if not is_standard(module):
                self._pending += variables.values()

    def _visit_class(self, kind: type) -> None:
        module = sys.modules.get(str(kind.__module__))
        if not is_unwatched(kind.__module__) and not is_standard(module):
            (members,) = gc.get_referents(type.__dict__["__dict__"].__get__(kind))
            self.owners[id(members)] = kind
            self._pending += [members, module, type(kind), *kind.__bases__]

    def _visit_instance(self, thing: object, kind: type) -> None:
        # This comes first, since making the dictionary changes what the object refers to.
        if kind.__dictoffset__:
            self._pending.append(attributes(thing))
        self._pending += gc.get_referents(thing)
        self.mutable.append(thing)
        # What hashes by its value does not change, though it may note its hash.
        hasher: object = kind.__hash__
        is_value = hasher is not None and hasher is not object.__hash__
        if has_own_fields(kind) and not is_value and not issubclass(kind, CONTAINERS):
            self.with_fields.append(thing)
            self.is_complete &= not is_connection(kind)


def of_project(root: str, seen: set[int]) -> Reachable:
    """What the modules in the folder `root` lead to, and the settings that any code may change."""
    modules = list(sys.modules.values())
    files = [os.path.realpath(file) if file else "" for file in map(file_of, modules)]
    own = {it: file for it, file in enumerate(files)
           if file.startswith(root + os.sep) and "-packages" not in file[len(root):]}
    # A module's variables are reached through the module. Forks see to the others themselves.
    seen.update(id(attributes(module)) for module in modules)
    seen.update(map(id, [sys.modules, os.environ, attributes(sys.modules["random"]).get("_inst")]))
    root_logger = attributes(sys.modules.get("logging")).get("root")
    settings = [sys, sys.modules["builtins"], sys.argv, sys.path, root_logger]
    found = Reachable([*map(modules.__getitem__, own), *settings], seen)
    # Compiled code has variables of its own, and an edit there may damage memory.
    found.is_complete &= not any(file.endswith(".so") for file in own.values())
    return found
