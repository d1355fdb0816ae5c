"""The unittest plug-in of apr-exec: it reports results, or serves runs from forks.

It does nothing until unittest is about to load or run tests, and then only if APR_EXEC_PYTEST
still holds a mode, a colon and a path. Under pytest it does not.
"""

from __future__ import annotations

from apr_python import take_mode

TYPE_CHECKING = False
if TYPE_CHECKING:  # every Python process imports this file, so it imports little
    from typing import Any

    from .report import Reporter


def plug_in(unittest: Any) -> None:
    load, run = unittest.TestProgram.parseArgs, unittest.TextTestRunner.run
    # Empty while tests run, so that a runner which a test starts is left alone.
    idle: list[Reporter] = []

    def start() -> None:
        mode, path = take_mode()
        if mode == "report":
            from apr_python.records import Channel

            from .report import Reporter

            idle.append(Reporter(Channel(path)))
        elif mode:
            from .serve import Server

            idle.append(Server(mode, path))

    def parse_arguments(program: object, *args: object) -> object:
        start()
        return load(program, *args)

    def run_tests(runner: object, test: Any) -> object:
        start()
        if not idle:
            return run(runner, test)
        reporter = idle.pop()
        try:
            return run(runner, reporter.watched(test))
        finally:
            idle.append(reporter)

    unittest.TestProgram.parseArgs, unittest.TextTestRunner.run = parse_arguments, run_tests
