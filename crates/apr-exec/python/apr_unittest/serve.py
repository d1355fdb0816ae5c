"""A unittest that serves forks."""

from __future__ import annotations

import unittest
from typing import Any

from apr_python.forks import Forks

from .names import name_of
from .report import Reporter


class Server(Reporter):
    def __init__(self, mode: str, pipes: str) -> None:
        self._forks = Forks(mode, pipes)
        # Held back until a test's fixtures are torn down, which may yet fail it.
        self._results: dict[str, tuple[str, str]] = {}
        super().__init__(self._forks.channel)
        self._forks.before_collection()

    def finish(self, test: str, outcome: str, detail: str) -> None:
        self._results[test] = outcome, detail

    def trace(self, test: str, error: Any) -> None:
        """A candidate's tracebacks are not read."""

    def run(self, suite: Any, tests: list[Any], result: Any) -> None:
        # Tracebacks take longer to format than most tests run.
        result._exc_info_to_string = lambda *_: "failed"
        # A suite then does not tear down its last fixtures, as a nested one does.
        result._testRunEntered = True
        self._tests, self._test_result = tests, result
        self._forks.serve(self)

    def run_test(self, this: int, following: int | None) -> None:
        test, name = self._tests[this], name_of(self._tests[this])
        unittest.TestSuite([test]).run(self._test_result)
        self._end_fixtures(test, None if following is None else self._tests[following])
        self.channel.send_result(name, *self._results.pop(name, ("missing", "")))

    def held_by(self, position: int) -> list[object]:
        return [self._tests[position]]

    def tear_down(self, last: int) -> None:
        if self._test_result._previousTestClass is not None:
            self._end_fixtures(self._tests[last], None)
        self._results.clear()
        self._broken_fixtures.clear()

    def _end_fixtures(self, test: Any, following: Any) -> None:
        suite: Any = unittest.TestSuite()
        result = self._test_result
        if type(following) is not type(test):
            suite._tearDownPreviousClass(None, result)
            module = type(test).__module__
            # A class with no fixture of its own keeps the module's from being torn down.
            result._previousTestClass = type("TornDown", (), {"__module__": module})
            if type(following).__module__ != module:
                suite._handleModuleTearDown(result)
                result._previousTestClass, result._moduleSetUpFailed = None, False
