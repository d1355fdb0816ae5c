"""A server's forks, and the pipes through which lines reach them."""

from __future__ import annotations

import os
from os import read, write
from select import select
from signal import SIGKILL

# The seconds that a fork may take to clear up after a candidate.
CLEARING_UP = 2


class Lines:
    """The reading end of a pipe."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._unread = b""

    def receive(self) -> bytes:
        while b"\n" not in self._unread:
            self._unread += read(self.fd, 1 << 16)
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def comes_before(self, other_fd: int) -> bool:
        """Waits until this pipe or `other_fd` can be read, and says whether this one can."""
        return bool(self._unread) or self.fd in select([self.fd, other_fd], [], [])[0]


class Fork:
    """A fork of this process. Both sides hold one, and `pid` is zero in the fork."""

    def __init__(self) -> None:
        # The fork's end closes when it dies. It writes there when it has cleared up.
        self.alive, self._held_by_fork = os.pipe()
        requests, self._requests = os.pipe()
        self.requests = Lines(requests)
        self.pid = os.fork()
        if self.pid:
            os.close(self._held_by_fork)

    def send(self, line: bytes) -> None:
        line += b"\n"
        while line:
            line = line[write(self._requests, line) :]

    def report_clean(self) -> None:
        write(self._held_by_fork, b".")

    def comes_clean(self) -> bool:
        return bool(select([self.alive], [], [], CLEARING_UP)[0] and read(self.alive, 1))

    def status(self) -> int:
        """Ends it unless it has ended, and returns its status as a shell gives it."""
        os.kill(self.pid, SIGKILL)
        status = os.waitpid(self.pid, 0)[1]
        return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)

    def close(self) -> None:
        for fd in self.alive, self._requests, self.requests.fd:
            os.close(fd)


def children() -> set[int]:
    with open("/proc/thread-self/children", "rb", buffering=0) as listing:
        return set(map(int, listing.readall().split()))


def kill_all_but(spared: set[int]) -> None:
    """Kills the other children. Theirs then become ours, in any session, until none is left."""
    while True:
        leftover = children() - spared
        if not leftover:
            return
        for pid in leftover:
            os.kill(pid, SIGKILL)
        for pid in leftover:
            os.waitpid(pid, 0)
