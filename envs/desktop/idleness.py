"""Telling when an application has finished reacting.

Accessibility events pause whenever the machine is busy, so their silence proves little. The scheduler knows better: a
thread that has work to do is runnable, whether or not it is given a core.
"""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from time import monotonic

_POLL_SECONDS = 0.015
_STIRRING_NANOSECONDS = 1_000_000
"""Less work than this between two polls is a timer that found nothing to do."""


async def wait_until_idle(proc: Path, quiet: float, patience: float) -> bool:
    """Wait until no process in the procfs at `proc` has worked for `quiet` seconds.

    Something that animates never rests. Gives False once the processes have worked for `patience` seconds, or have
    been at rest on and off for as long.
    """
    started = used = _sample(proc)[1]
    calm = rested = 0.0
    while calm < quiet:
        if max(rested, (used - started) / 1e9) > patience:
            return False
        before, then = used, monotonic()
        await asyncio.sleep(_POLL_SECONDS)
        runnable, used = _sample(proc)
        if runnable or abs(used - before) > _STIRRING_NANOSECONDS:
            calm = 0.0
        else:
            calm += monotonic() - then
            rested += monotonic() - then
    return True


def _sample(proc: Path) -> tuple[bool, int]:
    """Whether any thread wants a core or waits for the disk, and the nanoseconds that all have run."""
    runnable, used = False, 0
    for process in filter(str.isdigit, os.listdir(proc)):  # noqa: PTH208 (this runs 60 times a second)
        with suppress(FileNotFoundError, ProcessLookupError):
            for thread in os.listdir(f"{proc}/{process}/task"):  # noqa: PTH208
                folder = f"{proc}/{process}/task/{thread}"
                runnable = runnable or _read(f"{folder}/stat").rpartition(b") ")[2][:1] in (b"R", b"D")
                used += int(_read(f"{folder}/schedstat").partition(b" ")[0] or 0)
    return runnable, used


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 128)
    finally:
        os.close(descriptor)
