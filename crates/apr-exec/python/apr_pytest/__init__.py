"""The pytest plug-in of apr-exec: it reports results, or serves runs from forks.

It does nothing unless APR_EXEC_PYTEST holds a mode, a colon and a path.
"""

from __future__ import annotations

import pytest
from apr_python import take_mode

_MODE, _PATH = take_mode()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """The last moment at which none of the project's code has been imported."""
    if _MODE == "report":
        from apr_python.records import Channel

        from .report import Reporter, Tracer

        channel = Channel(_PATH)
        early_config.pluginmanager.register(Reporter(channel))
        early_config.pluginmanager.register(Tracer(channel))
    elif _MODE:
        from .serve import start

        start(early_config, _MODE, _PATH)
