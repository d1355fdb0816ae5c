"""Turning what unittest tells its result into records."""

from __future__ import annotations

import sys
import unittest
from typing import Any, Callable

from apr_python.formatting import without_coverage
from apr_python.records import UNEXPECTED_PASS, Channel, failure_detail, readable
from apr_python.subtests import Subtests

from .names import file_of, imported_modules, is_failed_import, leaves, name_of


class Reporter:
    """Sends what was loaded, and the result of each test."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        # The names of the tests in each module and class.
        self._members: dict[str, list[str]] = {}
        self._broken_fixtures: set[str] = set()
        self._last_test = ""
        # The running test's outcome and detail.
        self._result = ("missing", "")
        self._subtests = Subtests()
        self._subtests.watch(unittest.TestCase, (unittest.SkipTest,))

    def run(self, suite: Any, tests: list[Any], result: Any) -> None:
        suite(result)
        self.channel.send_imports()

    def finish(self, test: str, outcome: str, detail: str) -> None:
        self.channel.send_result(test, outcome, detail)

    def trace(self, test: str, error: Any) -> None:
        self.channel.send_trace(test, error[1], error[2])

    def watched(self, suite: Any) -> Callable[[Any], None]:
        """What a runner is given in the place of `suite`."""
        return lambda result: self.run(suite, self._announce(suite), self._listen(result))

    def _announce(self, suite: Any) -> list[Any]:
        tests = [test for test in leaves(suite) if not is_failed_import(test)]
        names = [name_of(test) for test in tests]
        self._members.clear()
        self._broken_fixtures.clear()
        for kind, name in zip(map(type, tests), names):
            for holder in kind.__module__, f"{kind.__module__}.{kind.__qualname__}":
                self._members.setdefault(holder, []).append(name)
        # A doctest's class is doctest's own, so the code that it sits in is not among them.
        files = {file_of(module) for module in {type(test).__module__ for test in tests}} - {None}
        modules = imported_modules(tests)
        self.channel.send("runner", name="unittest")
        self.channel.send("collected", tests=names, files=modules, test_code=list(files))
        return tests

    def _listen(self, result: Any) -> Any:
        def intercept(event: str, listener: Callable[..., None], then: str = "") -> None:
            usual = getattr(result, then or event)

            def call(test: Any, *args: Any) -> None:
                listener(test, *args)
                # With an error or a reason, the result goes on to describe the test.
                (without_coverage(usual) if any(args) else usual)(test, *args)

            setattr(result, event, call)

        result.failfast = False  # one failure must not hide the other tests
        # Passed on as a success, so that only other tests decide the command's status.
        intercept("addUnexpectedSuccess", self._ends("skipped", UNEXPECTED_PASS), then="addSuccess")
        intercept("addSuccess", self._ends("passed"))
        intercept("addExpectedFailure", self._ends("skipped"))
        intercept("addSkip", self._ends("skipped"))
        intercept("addError", self._fails)
        intercept("addFailure", self._fails)
        intercept("addSubTest", lambda test, _, error: self._fails(test, error) if error else None)
        intercept("stopTest", self._stops)
        return result

    def _ends(self, outcome: str, detail: str = "") -> Callable[..., None]:
        return lambda test, *_: self._note(test, outcome, detail)

    def _fails(self, test: Any, error: Any) -> None:
        for name in self._covered_by(test)[:1] or [name_of(test)]:
            self.trace(name, error)
        function = getattr(test, "_testMethodName", "")
        self._note(test, "failed", failure_detail(function, error[1], error[2]))

    def _covered_by(self, test: Any) -> list[str]:
        """If `test` stands for a fixture, as "setUpClass (m.C)" does, the tests that it fails."""
        if type(test).__name__ != "_ErrorHolder":
            return []
        fixture, _, holder = test.id().rstrip(")").partition(" (")
        return self._members.get(holder, []) if fixture.startswith("setUp") else [self._last_test]

    def _note(self, test: Any, outcome: str, detail: str) -> None:
        if type(test).__name__ == "_ErrorHolder":
            is_set_up = test.id().startswith("setUp")
            if test.id() not in self._broken_fixtures and (is_set_up or outcome == "failed"):
                for name in self._covered_by(test) or [readable(test.id())]:
                    self._last_test = name
                    self.finish(name, outcome, detail)
            if is_set_up:
                self._broken_fixtures.add(test.id())
        elif type(test).__name__ != "_SubTest" and self._result[0] != "failed":
            self._result = outcome, detail

    def _stops(self, test: Any) -> None:
        (outcome, detail), self._result = self._result, ("missing", "")
        # unittest says nothing of a test that skips a subtest and passes the rest.
        if outcome == "missing" and self._subtests.skipped and sys.exc_info()[0] is None:
            outcome = "passed"
        self._last_test = name_of(test)
        self.finish(self._last_test, outcome, detail + self._subtests.detail())
        self._subtests.clear()
