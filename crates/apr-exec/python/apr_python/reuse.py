"""Making a fork as good as new after a candidate, which is far quicker than making another."""

from __future__ import annotations

import contextvars
import gc
import locale
import os
import signal
import sys
from typing import Callable, Iterable

from .heap import Reachable, file_of, is_standard, is_unwatched
from .processes import children
from .snapshot import Snapshot

# A test runner's own records grow with each test, and so does the chance of an unseen leak.
MOST_USES = 500


def process_settings() -> tuple[object, ...]:
    """What lies outside the heap. None of it is put back."""
    mask = os.umask(0)
    os.umask(mask)
    held = os.listdir("/proc/self/fd"), os.listdir("/proc/self/task"), children()
    signals = [signal.getsignal(it) for it in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM)]
    timer = signal.getitimer(signal.ITIMER_REAL)
    python = sys.getrecursionlimit(), sys.gettrace(), sys.getprofile(), gc.isenabled()
    environment = dict(vars(os.environ)["_data"])
    return mask, held, signals, timer, python, environment, locale.setlocale(locale.LC_ALL)


def new_context() -> contextvars.Context:
    """One in which a candidate can set context variables, with no effect on the next."""
    context, decimal = contextvars.copy_context(), sys.modules.get("_decimal")
    if decimal is not None:
        context.run(lambda: decimal.setcontext(decimal.getcontext().copy()))
    return context


class CleanState:
    """The state of a fork before its first candidate."""

    def __init__(self, reachable: Reachable, seen: set[int]) -> None:
        self._snapshots, self._seen = [Snapshot(reachable)], seen
        self._modules = dict(sys.modules)
        self._settings = process_settings()
        self._uses = 0
        self._tests: set[int] = set()
        gc.freeze()

    def include(self, test: int, held_by: Callable[[int], Iterable[object]]) -> None:
        """Adds what a test holds, such as its parameters, before it first runs."""
        if test not in self._tests:
            self._tests.add(test)
            reachable = Reachable(held_by(test), self._seen)
            if reachable.mutable:
                self._snapshots.append(Snapshot(reachable))

    def restore(self) -> bool:
        """Returns whether the fork is as it was."""
        self._uses += 1
        if not self._forget_imports() or not all(it.restore() for it in self._snapshots):
            return False
        # This closes files that were left open, and takes new classes out of `__subclasses__`.
        gc.collect()
        gc.freeze()
        return self._uses < MOST_USES and process_settings() == self._settings

    def _forget_imports(self) -> bool:
        """The next candidate must import its own version of a module."""
        if sys.modules == self._modules:
            return True
        for name in sys.modules.keys() - self._modules.keys():
            if is_standard(sys.modules[name]) or is_unwatched(name):
                self._modules[name] = sys.modules[name]
            elif not file_of(sys.modules[name]).endswith(".so"):  # that cannot be loaded twice
                del sys.modules[name]
        return sys.modules == self._modules
