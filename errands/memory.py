"""Two settings of the process's memory management that make steps on a CPU about a fifth faster."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@contextmanager
def tuned_memory() -> Iterator[None]:
    # glibc hands each large tensor back to the kernel, and the next step then pays a fault for each of its pages.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    # Rollouts make many small objects, and the collections that they set off would also walk every imported module.
    gc.freeze()
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
