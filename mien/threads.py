"""Keeps torch quick on a computer that is doing other things too."""

import os


def let_idle_threads_sleep() -> None:
    """Call before torch is imported.

    By default its threads spin while they wait for each other. Where one of them has to share a
    core, that makes work of many small steps several times slower.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
