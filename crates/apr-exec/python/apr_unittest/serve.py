"""A unittest that serves forks."""

from __future__ import annotations

import unittest
from typing import Any

from apr_python.forks import Forks

from .names import name_of
from .report import Reporter


class Server(Reporter):
    def __init__(self, pipes: str, *, warm: bool) -> None:
        self._forks = Forks(pipes, warm=warm)
        # Held back until a test's fixtures are torn down, which may yet fail it.
        self._results: dict[str, tuple[str, str]] = {}
        super().__init__(self._forks.channel)
        self._forks.before_collection()

    def conclude(self, test: str, outcome: str, detail: str) -> None:
        self._results[test] = outcome, detail

    def trace(self, test: str, error: Any) -> None:
        """Nobody reads it."""

    def run(self, suite: Any, tests: list[Any], result: Any) -> None:
        # Nobody reads the tracebacks, and they cost more than most tests.
        result._exc_info_to_string = lambda *_: "failed"
        # A suite then leaves its last fixtures standing, as a nested one does.
        result._testRunEntered = True
        self._forks.serve(tests, lambda test, following: self._run_one(test, following, result))

    def _run_one(self, test: Any, following: Any, result: Any) -> None:
        suite: Any = unittest.TestSuite([test])
        suite.run(result)
        if type(following) is not type(test):
            suite._tearDownPreviousClass(None, result)
            module = type(test).__module__
            # A class with no fixture of its own keeps that of the module standing.
            result._previousTestClass = type("TornDown", (), {"__module__": module})
            if type(following).__module__ != module:
                suite._handleModuleTearDown(result)
                result._previousTestClass, result._moduleSetUpFailed = None, False
        name = name_of(test)
        self.channel.send_result(name, *self._results.get(name, ("missing", "")))
