"""Turning pytest's reports into records."""

from __future__ import annotations

import sys
from typing import Any, Generator

import pytest
from apr_python.formatting import copy_board, restore_board
from apr_python.records import UNEXPECTED_PASS, Channel, failure_detail, readable
from apr_python.subtests import Subtests


def is_unexpected_pass(report: pytest.TestReport) -> bool:
    """Whether it fails only as a strict xfail, or an `expectedFailure`, that has passed."""
    text = report.longreprtext if report.failed and report.when == "call" else ""
    return text.startswith("[XPASS(strict)]") or text == "Unexpected success"


class Tracer:
    """Sends the innermost frames of each failure."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any]
    ) -> None:
        if call.excinfo is not None:
            error = call.excinfo.value
            self._channel.send_trace(node.nodeid, error, error.__traceback__)


class Reporter:
    """Sends what was collected, and the result of each test."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._files: list[str] = []
        self._results: dict[str, tuple[str, str]] = {}
        self._detail = ""
        # By test, since pytest-xdist mixes their reports.
        self._subtests: dict[str, Subtests] = {}
        # The subtests of the running test, if this pytest does not report them.
        self._unreported = Subtests()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        # One failure must not hide the other tests.
        session.config.option.maxfail = 0
        session.config.option.continue_on_collection_errors = True
        self._channel.send("runner", name="pytest")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._channel.send_imports()
        # pytest-cov counts its threshold as one failed test, which this takes out of the status.
        coverage = session.config.pluginmanager.get_plugin("_cov")
        has_measured = getattr(coverage, "cov_total", None) is not None
        if has_measured and not getattr(coverage, "failed", True) and session.exitstatus == 1:
            session.exitstatus = 0

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._channel.send_result(report.nodeid, "failed", "")
        elif report.passed:
            self._files.append(readable(report.nodeid))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tests = [readable(item.nodeid) for item in session.items]
        # A doctest, unlike a function, sits in the code that it tests.
        paths = {item.path for item in session.items if isinstance(item, pytest.Function)}
        test_code = [readable(str(path)) for path in paths]
        self._channel.send("collected", tests=tests, files=self._files, test_code=test_code)
        if any(hasattr(it, "addSkip") and not hasattr(it, "addSubTest") for it in session.items):
            unittest = sys.modules["unittest"]
            skips = unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception
            self._unreported.watch(unittest.TestCase, skips)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        board = copy_board() if call.excinfo is not None else None
        yield
        restore_board(board)
        self._detail = ""
        if call.excinfo is not None:
            name, error = getattr(item, "originalname", item.name), call.excinfo.value
            self._detail = failure_detail(name, error, error.__traceback__)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, Any, None]:
        """A wrapper, so as to come before the session, which counts the failures."""
        result = self._result_of(report)
        known, _ = self._results.get(report.nodeid, ("missing", ""))
        if result is not None and known not in ("failed", "rerun"):
            self._results[report.nodeid] = result
        # The terminal describes the parameters of a subtest.
        board = copy_board() if hasattr(report, "context") else None
        yield
        restore_board(board)

    def _result_of(self, report: pytest.TestReport) -> tuple[str, str] | None:
        """What a report says of its whole test, if anything."""
        if str(report.outcome) == "rerun":  # pytest-rerunfailures will run it again
            return "rerun", ""
        if is_unexpected_pass(report):
            # As if the mark were not strict, so that only other tests decide the command's status.
            report.outcome, report.longrepr, report.wasxfail = "passed", None, ""
            return "skipped", UNEXPECTED_PASS
        is_skipped = report.skipped or hasattr(report, "wasxfail")
        context: Any = getattr(report, "context", None)
        is_subtest = hasattr(context, "kwargs")
        if is_subtest:
            subtests = self._subtests.setdefault(report.nodeid, Subtests())
            subtests.add(context.msg, context.kwargs, skipped=is_skipped)
        if report.failed:
            return "failed", self._detail
        if is_subtest or not is_skipped and report.when != "call":
            return None
        # Where pytest knows nothing of subtests, it takes the skip of one for that of the test.
        is_partial = report.when == "call" and self._unreported.ran and self._unreported.skipped
        return "skipped" if is_skipped and not is_partial else "passed", ""

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        outcome, detail = self._results.pop(nodeid, ("missing", ""))
        detail += self._subtests.pop(nodeid, self._unreported).detail()
        self._unreported.clear()
        if outcome != "rerun":
            self._channel.send_result(nodeid, outcome, detail)
