"""One JSON line for each test, written as it ends, so that a crash loses nothing before it."""

from __future__ import annotations

import re
import sys

# Bound now, because tests patch these modules.
from json import dumps
from os import O_APPEND, O_RDWR, getpid, write
from os import open as open_fd
from os.path import abspath
from types import FrameType, TracebackType

from .formatting import without_coverage
from .heap import attributes, file_of

# The detail of a test that passes though it is marked as expected to fail.
UNEXPECTED_PASS = "unexpected pass"
# How many of a trace's innermost frames give the types of their variables, and how many of each.
TYPED_FRAMES = 6
TYPED_VARIABLES = 30


class Channel:
    """A file or named pipe that apr-exec reads."""

    def __init__(self, path: str) -> None:
        self._fd = open_fd(path, O_RDWR | O_APPEND)
        self.owner = getpid()

    def send(self, kind: str, **fields: object) -> None:
        # The first line end cuts off whatever a killed writer left unfinished.
        data = ("\n" + dumps({"is": kind, **fields}) + "\n").encode()
        while data:
            data = data[write(self._fd, data) :]

    def send_result(self, test: str, outcome: str, detail: str) -> None:
        if getpid() == self.owner:  # not from a fork that a test forgot to end
            self.send("result", test=readable(test), outcome=outcome, detail=detail)

    def send_imports(self) -> None:
        """Sends the files of all modules, and the folders into which more would be installed."""
        files = [file_of(module) for module in list(sys.modules.values())]
        folders = [it for it in sys.path if str(it).endswith("-packages")]
        self.send("imports", imports=[readable(abspath(it)) for it in files + folders if it])

    def send_trace(self, test: str, error: BaseException, entry: TracebackType | None) -> None:
        """Sends the innermost frames of a failure, as Python prints them, and the types there."""
        frames = []
        while entry is not None:
            frames.append((entry.tb_frame, entry.tb_lineno))
            entry = entry.tb_next
        lines = [f'  File "{it.f_code.co_filename}", line {line}' for it, line in frames[-40:]]
        trace = "\n".join(["Traceback:", *lines, f"{type(error).__name__}: {message(error)}"])
        values = [it for frame, _ in frames[-TYPED_FRAMES:] for it in variables(frame)]
        values.append((type(error).__name__, error))
        types = [(name, [base.__name__ for base in type(it).__mro__[:-1]]) for name, it in values]
        self.send("trace", test=readable(test), trace=readable(trace), types=types)


def variables(frame: FrameType) -> list[tuple[str, object]]:
    """A function's variables, and the fields of its object."""
    own = dict(frame.f_locals) if frame.f_locals is not frame.f_globals else {}
    fields = {f"self.{name}": it for name, it in attributes(own.get("self")).items()}
    # pytest's assertions keep their values under names that start with `@`.
    named = [(readable(str(name)), it) for name, it in {**own, **fields}.items()]
    return [it for it in named if not it[0].startswith("@")][:TYPED_VARIABLES]


def readable(name: str) -> str:
    """JSON cannot carry the lone surrogates that stand for undecodable bytes."""
    return name.encode("utf-8", "backslashreplace").decode()


def without_addresses(text: str) -> str:
    """Addresses differ from run to run. A repr may end in a decimal one, or in one cut short."""
    return readable(re.sub(r"0x[0-9a-f]+|(\d{14,}|(?<=\.\.\.)x?[0-9a-f]+)(?=>)", "0x", text))


@without_coverage
def message(error: BaseException) -> str:
    try:
        return without_addresses(str(error)[:300])
    except Exception:  # its __str__ may be the edited code
        return ""


def failure_detail(function: str, error: BaseException, entry: TracebackType | None) -> str:
    """Where in its own function a test failed and, on further lines, with what message."""
    while entry is not None and entry.tb_frame.f_code.co_name != function:
        entry = entry.tb_next
    return f"{type(error).__name__} at line {entry.tb_lineno if entry else 0}\n{message(error)}"
