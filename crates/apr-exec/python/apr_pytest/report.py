"""One JSON line for each test, written as it ends, so that a crash loses nothing before it."""

from __future__ import annotations

import re

# Bound now, because tests patch these modules.
from json import dumps
from os import O_APPEND, O_RDWR, getpid, write
from os import open as open_fd
from typing import Any, Generator

import pytest


class Channel:
    """A file or named pipe that apr-exec reads."""

    def __init__(self, path: str) -> None:
        self._fd = open_fd(path, O_RDWR | O_APPEND)

    def send(self, kind: str, **fields: object) -> None:
        # The first line end cuts off whatever a killed writer left unfinished.
        data = ("\n" + dumps({"is": kind, **fields}) + "\n").encode()
        while data:
            data = data[write(self._fd, data) :]


def readable(name: str) -> str:
    """JSON cannot carry the lone surrogates that stand for undecodable bytes."""
    return name.encode("utf-8", "backslashreplace").decode()


def message(error: BaseException) -> str:
    try:
        return readable(re.sub("0x[0-9a-f]+", "0x", str(error)[:300]))
    except Exception:  # its __str__ may be the edited code
        return ""


class Tracer:
    """Sends the innermost frames of each failure, as Python prints them."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any]
    ) -> None:
        if call.excinfo is None:
            return
        frames, entry = [], call.excinfo.value.__traceback__
        while entry is not None:
            frames.append(f'  File "{entry.tb_frame.f_code.co_filename}", line {entry.tb_lineno}')
            entry = entry.tb_next
        last = f"{call.excinfo.typename}: {message(call.excinfo.value)}"
        trace = "\n".join(["Traceback:", *frames[-40:], last])
        self._channel.send("trace", test=readable(node.nodeid), trace=readable(trace))


class Reporter:
    """Sends what was collected, and the result of each test."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.owner = getpid()
        self._files: list[str] = []
        self._results: dict[str, tuple[str, str]] = {}
        self._detail = ""

    def _send_result(self, test: str, outcome: str, detail: str) -> None:
        if getpid() == self.owner:  # not from a fork that a test forgot to end
            self.channel.send("result", test=readable(test), outcome=outcome, detail=detail)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        # One failure must not hide the other tests.
        session.config.option.maxfail = 0
        session.config.option.continue_on_collection_errors = True
        self.channel.send("collected", tests=[], files=[], test_code=[])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._send_result(report.nodeid, "failed", "")
        elif report.passed:
            self._files.append(readable(report.nodeid))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tests = [readable(item.nodeid) for item in session.items]
        # A doctest, unlike a function, sits in the code that it tests.
        paths = {item.path for item in session.items if isinstance(item, pytest.Function)}
        test_code = [readable(str(path)) for path in paths]
        self.channel.send("collected", tests=tests, files=self._files, test_code=test_code)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        yield
        self._detail = ""
        if call.excinfo is not None:
            line, entry = 0, call.excinfo.value.__traceback__
            name = getattr(item, "originalname", item.name)
            while entry is not None and not line:
                if entry.tb_frame.f_code.co_name == name:
                    line = entry.tb_lineno
                entry = entry.tb_next
            self._detail = f"{call.excinfo.typename} at line {line}\n{message(call.excinfo.value)}"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        known, _ = self._results.get(report.nodeid, ("missing", ""))
        if known in ("failed", "rerun"):
            return
        if str(report.outcome) == "rerun":  # pytest-rerunfailures will run it again
            self._results[report.nodeid] = ("rerun", "")
        elif report.failed:
            self._results[report.nodeid] = ("failed", self._detail)
        elif report.skipped or hasattr(report, "wasxfail"):
            self._results[report.nodeid] = ("skipped", "")
        elif report.when == "call":
            self._results[report.nodeid] = ("passed", "")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        outcome, detail = self._results.pop(nodeid, ("missing", ""))
        if outcome != "rerun":
            self._send_result(nodeid, outcome, detail)
