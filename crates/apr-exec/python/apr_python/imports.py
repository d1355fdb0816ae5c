"""Leaving as little as possible for a fresh fork to import."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from typing import Any, Callable

from .heap import is_installed, is_standard

MOST_BYTES = 1 << 16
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
