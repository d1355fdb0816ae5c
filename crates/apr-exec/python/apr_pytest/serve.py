"""A pytest that serves forks. A fresh fork collects only the tests that it needs."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any, Callable, Generator

import pytest
from apr_python.forks import Forks
from apr_python.formatting import copy_board, restore_board

from .report import Reporter

describe_failure = pytest.Collector._repr_failure_py


class Explanations:
    """Keeps out of the coverage all that a failed `assert` runs to explain itself.

    The rewritten statement calls some of pytest's helpers, evaluates its own message, and hands
    all of it to `_format_explanation`.
    """

    HELPERS = ["_saferepr", "_call_reprcompare", "_should_repr_global_name", "_format_assertmsg"]

    def __init__(self) -> None:
        self._frame: FrameType | None = None
        self._board = b""

    def install(self) -> None:
        members = vars(sys.modules["_pytest.assertion.rewrite"])
        if "_format_explanation" in members:
            members.update({it: self._begins(members[it]) for it in members.keys() & self.HELPERS})
            members["_format_explanation"] = self._ends(members["_format_explanation"])

    def _begins(self, helper: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            if self._frame is not sys._getframe(1):
                self._frame, self._board = sys._getframe(1), copy_board()
            return helper(*args)

        return call

    def _ends(self, helper: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            if self._frame is sys._getframe(1):
                restore_board(self._board)
            self._frame = None
            return helper(*args)

        return call


def without_traceback(
    node: Any, excinfo: pytest.ExceptionInfo[Any], *args: Any, **more: Any
) -> Any:
    """A candidate's tracebacks are not read, and take longer to format than most tests run."""
    if args == ("line",):  # pytest takes this one apart, to say why a module skips itself
        return describe_failure(node, excinfo, *args, **more)
    error = excinfo.value
    is_bare = isinstance(error, pytest.fail.Exception) and not error.pytrace
    return str(error) if is_bare else "failed"


class WithoutHooks:
    """Stands for a plug-in that others look up, but whose own reports nobody reads."""

    def __init__(self, plugin: object) -> None:
        self._plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)


class Items:
    """A session's tests, for `Forks`."""

    def __init__(self, session: pytest.Session) -> None:
        self._session, self._items = session, session.items

    def run_test(self, this: int, following: int | None) -> None:
        nextitem = None if following is None else self._items[following]
        self._items[this]._report_sections.clear()  # what it printed in an earlier run
        self._session.config.hook.pytest_runtest_protocol(item=self._items[this], nextitem=nextitem)

    def held_by(self, position: int) -> list[object]:
        item = self._items[position]
        parameters = getattr(getattr(item, "callspec", None), "params", None)
        return [parameters, getattr(item, "instance", None), getattr(item, "dtest", None)]

    def tear_down(self, last: int) -> None:
        self._session._setupstate.teardown_exact(None)


class Server(Reporter):
    def __init__(self, forks: Forks) -> None:
        super().__init__(forks.channel)
        self._forks = forks
        self._wanted_names: set[str] = set()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        if hasattr(config.option, "numprocesses"):  # pytest-xdist would start workers of its own
            config.option.numprocesses, config.option.dist = 0, "no"
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        config.option.continue_on_collection_errors = True
        # pytest would else end a test at its first failing subtest.
        config.option.maxfail = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        config = session.config
        terminal = config.pluginmanager.unregister(name="terminalreporter")
        if terminal is not None:
            config.pluginmanager.register(WithoutHooks(terminal), "terminalreporter")
        for node in pytest.Item, pytest.Collector:
            node._repr_failure_py = without_traceback  # type: ignore
        self._forks.before_collection()
        wanted = [test.split("::") for test in self._forks.wanted_tests]
        self._wanted_names = {name for parts in wanted for name in parts[1:]}
        paths = list({os.path.join(config.rootpath, parts[0]): 0 for parts in wanted})
        if paths and all(map(os.path.isfile, paths)) and not getattr(config.option, "pyargs", 0):
            config.args = paths
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[pytest.Item] | None:
        is_test = bool(self._wanted_names) and name.lower().startswith("test")
        return [] if is_test and name not in self._wanted_names else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        Explanations().install()
        self._forks.serve(Items(session))


def start(config: pytest.Config, mode: str, pipes: str) -> None:
    config.pluginmanager.register(Server(Forks(mode, pipes)))
