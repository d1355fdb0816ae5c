"""A test runner that waits, and forks for each candidate.

A `warm` server forks after collection. A `fresh` one forks before the project is imported, and each
fork collects its tests. An `early` one does so too, but before even a `conftest.py` has run.
Three named pipes carry requests to the server, the next test to the fork, and records from both.

A request starts with `once` for a fork that runs only this candidate, `first` for one that may be
kept, or `again` for the one that was. `end` or `keep` follows when its tests have run.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import gc
import os
import random
import stat
import sys
from functools import partial
from json import loads
from os import _exit, getpid
from typing import Any, NoReturn, Protocol

from . import heap
from .formatting import open_board, wrap_formatters
from .imports import BeforeProject, LateModules, StandardModules
from .processes import Fork, Lines, children, kill_all_but
from .records import Channel
from .reuse import CleanState, new_context
from .swap import CannotSwap, Functions

PR_SET_CHILD_SUBREAPER = 36
# In the place of a test's position: there is none.
NO_TEST = -1


class Tests(Protocol):
    """The tests that a runner has collected, by their positions."""

    def run_test(self, this: int, following: int | None) -> None:
        """Keeps the fixtures that the following test needs."""

    def held_by(self, position: int) -> list[object]:
        """The objects that the runner gives a test each time."""

    def tear_down(self, last: int) -> None:
        """Ends all fixtures, so that any test can run again."""


class OpenFiles:
    """Files that were opened at import, whose contents and position every fork shares."""

    def __init__(self) -> None:
        self._files: list[tuple[int, int, int]] = []
        for fd in map(int, os.listdir("/proc/self/fd")):
            with contextlib.suppress(OSError):
                found = os.fstat(fd)
                is_read = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY
                if stat.S_ISREG(found.st_mode) and found.st_nlink and is_read:
                    self._files.append((fd, os.lseek(fd, 0, os.SEEK_CUR), found.st_size))

    def rewind(self) -> bool:
        """Returns false if one was changed or put back, which only a new server can undo."""
        for fd, position, size in self._files:
            found = os.fstat(fd)
            if found.st_size != size or not found.st_nlink:
                return False
            os.lseek(fd, position, os.SEEK_SET)
        return True


class SeedKeeper:
    """Python reseeds `random` in a fork, which would undo a seed that was set at import."""

    def __init__(self) -> None:
        self._is_seeded = False
        self._seed = random.seed
        random.seed = self._note

    def _note(self, *args: Any, **kwargs: Any) -> None:
        self._is_seeded = True
        self._seed(*args, **kwargs)

    def release(self) -> tuple[Any, ...] | None:
        random.seed = self._seed
        return random.getstate() if self._is_seeded else None


def edited_paths(line: bytes) -> set[str]:
    request = loads(line)
    return {os.path.join(request["root"], path) for path in request["edited"]}


class Forks:
    """Serves the requests of one worker."""

    def __init__(self, mode: str, pipes: str) -> None:
        self.channel = Channel(pipes + ".records")
        # The tests that a fresh fork will be asked for, without their parameters.
        self.wanted_tests: list[str] = []
        self._requests = Lines(os.open(pipes + ".requests", os.O_RDWR))
        self._tests = Lines(os.open(pipes + ".tests", os.O_RDWR))
        self._seeds = SeedKeeper()
        # What a fork that is kept has to watch, and the ids of all that was visited to find it.
        self._reachable: heap.Reachable | None = None
        self._visited: set[int] = set()
        self._clean: CleanState | None = None
        self._standard_modules = StandardModules()
        self._late_modules = LateModules()
        self._before_project: BeforeProject | None = None
        if mode == "warm":
            sys.dont_write_bytecode = False  # byte code from this collection serves the fresh forks
        else:
            self._before_project = BeforeProject(self._fork, passes_conftest=mode == "fresh")
        open_board()

    def before_collection(self) -> None:
        """A fresh server forks now, unless an import of the project has made it do so already."""
        if self._before_project is not None:
            self._before_project.act_now()

    def serve(self, tests: Tests) -> NoReturn:
        """Runs each test that is asked for."""
        wrap_formatters()
        if self._before_project is None:
            self._fork()
        else:
            self._standard_modules.note()
        try:
            if self._clean is None:
                self._run_tests(tests)
            while self._clean is not None:
                new_context().run(self._run_tests, tests)
                if not self._clean.restore():
                    break
                self._this_fork.report_clean()
                self._load_candidate(self._this_fork.requests.receive())
        finally:
            _exit(1)

    def _run_tests(self, tests: Tests) -> None:
        """Returns once the candidate has been undone, if this fork is to be kept."""
        last = NO_TEST
        while getpid() == self.channel.owner:
            this, following = map(int, self._tests.receive().split())
            if this == NO_TEST:
                self._functions.undo()
                return tests.tear_down(last)
            if self._clean is not None:
                self._clean.include(this, tests.held_by)
            tests.run_test(this, None if following == NO_TEST else following)
            last = this
        _exit(1)  # a test has forked, and its fork has come back here

    def _fork(self) -> None:
        """Returns only in a fork, which by then runs the candidate's code."""
        if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
            _exit(1)
        self._random_state, self._directory = self._seeds.release(), os.getcwd()
        sys.dont_write_bytecode = True
        self._late_modules.install()
        # Kept on self: freeing the index in a fork would write to, and so copy, most of the heap.
        self._functions = Functions()
        # The collector would otherwise visit, and so copy, the whole heap in every fork.
        gc.freeze()
        self._this_fork, verb, request = self._wait_for_requests()
        self.channel.owner = getpid()
        os.setpgid(0, 0)
        if verb == b"first" and self._reachable is not None:
            self._clean = CleanState(self._reachable, self._visited)
        self._load_candidate(request)

    def _wait_for_requests(self) -> tuple[Fork, bytes, bytes]:
        """The server's own loop. It returns in each new fork, with the request for that."""
        open_files, spared = OpenFiles(), children()
        kept: Fork | None = None
        while True:
            self.channel.send("idle", has_fork=kept is not None)
            verb, _, request = self._requests.receive().partition(b" ")
            if not open_files.rewind():
                _exit(0)  # apr-exec starts another server
            self._standard_modules.load()
            if verb == b"first" and kept is not None:
                kept.close()
                kill_all_but(spared)
            if verb == b"first" and self._reachable is None:
                self._reachable = heap.of_project(loads(request)["root"], self._visited)
                gc.freeze()
            if verb == b"again" and kept is not None:
                fork = kept
                fork.send(request)
            else:
                fork = Fork()
                if not fork.pid:
                    return fork, verb, request
            is_kept = self._attend(fork)
            if verb != b"once":
                kept = fork if is_kept else None
            kill_all_but(spared if kept is None else spared | {kept.pid})
            self._late_modules.compile(partial(edited_paths, request))

    def _attend(self, fork: Fork) -> bool:
        """Waits for the end of a candidate's run. Returns whether its fork can run another."""
        is_alive = self._requests.comes_before(fork.alive)
        if not is_alive:
            self.channel.send("died", status=fork.status())
        if self._requests.receive() == b"keep" and is_alive:
            os.write(self._tests.fd, b"%d %d\n" % (NO_TEST, NO_TEST))
            if fork.comes_clean():
                return True
        fork.close()
        return False

    def _load_candidate(self, line: bytes) -> None:
        os.chdir(self._directory)  # it may have been removed and restored since
        if self._random_state is not None:
            random.setstate(self._random_state)
        elif self._clean is not None:
            random.seed()  # as in a new fork
        request = loads(line)
        self.wanted_tests = request["tests"]
        try:
            self._functions.apply(request["root"], request["edited"], request["reloads"])
        except (CannotSwap, SyntaxError):
            self.channel.send("refused")
            _exit(0)
