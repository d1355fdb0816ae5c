"""Noticing what a test has changed among some objects, and putting it back."""

from __future__ import annotations

import contextlib
import ctypes
from collections import OrderedDict, deque
from gc import get_referents
from itertools import chain
from types import CellType
from typing import Any, Callable, Iterable

from .heap import CACHED_FUNCTION, POINTER, Reachable

# Its one reference marks where those of the next object start.
SEPARATOR = [Ellipsis]
# Comparing more than this would take as long as a new fork.
MOST_BUFFER_BYTES = 1 << 24
RESTORABLE = (OrderedDict, dict, list, set, deque)


class References:
    """All that some objects refer to, compared by identity and with no Python code for each."""

    def __init__(self, things: list[Any]) -> None:
        self._things = tuple(chain.from_iterable((thing, SEPARATOR) for thing in things))
        # The collector does not list keys that are strings.
        self._keys = [dict.keys(thing) for thing in things if issubclass(type(thing), dict)]
        # Holding them keeps their addresses from being used again.
        self._held = self._read()
        self._addresses = addresses(self._held)

    def _read(self) -> tuple[object, ...]:
        return (*get_referents(*self._things), *chain(*self._keys))

    def have_changed(self) -> bool:
        return addresses(self._read()) != self._addresses


def addresses(things: tuple[object, ...]) -> bytes:
    return ctypes.string_at(id(things) + tuple.__basicsize__, len(things) * POINTER)


def fields(thing: object) -> ctypes.Array[ctypes.c_char]:
    """A live view of an object's memory, past its count of references."""
    size = type(thing).__basicsize__ - object.__basicsize__
    return (ctypes.c_char * size).from_address(id(thing) + object.__basicsize__)


def buffer_size(thing: Any) -> int | None:
    """The size of its contents, if it is an array or the like."""
    try:
        return memoryview(thing).nbytes
    except (TypeError, ValueError, BufferError):
        return None


class Snapshot:
    """The state of what is reachable, at one moment."""

    def __init__(self, reachable: Reachable) -> None:
        self._reachable = reachable
        self._all = References(reachable.mutable)
        self._each = [(contents(it), restorer(it, reachable)) for it in reachable.mutable]
        # Tests change the same few objects time after time, so these are put back unasked.
        self._often_changed: dict[int, Callable[[], object]] = {}
        self._fields = list(map(fields, reachable.with_fields))
        sizes = [(thing, buffer_size(thing)) for thing in reachable.with_fields]
        self._buffers: list[Any] = [thing for thing, size in sizes if size is not None]
        is_small = sum(size or 0 for _, size in sizes) <= MOST_BUFFER_BYTES
        self._bytes = self._read_bytes() if is_small and reachable.is_complete else None

    def _read_bytes(self) -> list[bytes]:
        return [b"".join(self._fields), *(memoryview(it).tobytes() for it in self._buffers)]

    def restore(self) -> bool:
        """Puts back what it can. Returns whether all is then as it was."""
        for restore in self._often_changed.values():
            restore()
        if self._all.have_changed():
            for thing, (saved, restore) in zip(self._reachable.mutable, self._each):
                if addresses(contents(thing)) != addresses(saved):
                    self._often_changed[id(thing)] = restore
                    restore()
            if self._all.have_changed():
                return False
        return self._bytes is not None and self._read_bytes() == self._bytes


def contents(thing: Any) -> tuple[object, ...]:
    return (*get_referents(thing), *(dict.keys(thing) if issubclass(type(thing), dict) else ()))


def restorer(thing: Any, reachable: Reachable) -> Callable[[], object]:
    """What gives `thing` its present contents again, if anything can, with no subclass's code."""
    kind, owner = type(thing), reachable.owners.get(id(thing))
    base: Any = next((it for it in RESTORABLE if issubclass(kind, it)), None)
    if base in (OrderedDict, dict):
        items = dict(base.items(thing))
        if owner is not None:  # going through the class clears Python's caches of its members
            return lambda: restore_items(thing, items, owner, type.__setattr__, type.__delattr__)
        return lambda: restore_items(thing, items, thing, base.__setitem__, base.__delitem__)
    if base:
        members = list(base.__iter__(thing))
        fill = set.update if base is set else base.extend
        return lambda: (base.clear(thing), fill(thing, members))
    if kind is CellType:
        with contextlib.suppress(ValueError):  # it is empty
            value = thing.cell_contents
            return lambda: setattr(thing, "cell_contents", value)
    if kind is CACHED_FUNCTION and not thing.cache_info().currsize:
        return lambda: thing.cache_clear()
    return lambda: None


def restore_items(
    now: Any, saved: dict[Any, Any], holder: object, put: Callable[..., None], drop: Any
) -> None:
    """Changes as little as it can, which keeps the order of the keys."""
    added: Iterable[object] = [key for key in dict.keys(now) if key not in saved]
    for key in added:
        drop(holder, key)
    for key, value in saved.items():
        if dict.get(now, key, saved) is not value:
            put(holder, key, value)
