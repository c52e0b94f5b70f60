"""Wall-clock time and peak memory of whole commands."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from envs.errors import ErrandsError

# On Linux a child's peak memory starts at its parent's, so a small process in between starts the command.
_WATCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Usage(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def run_python(*arguments: object, **variables: str) -> Usage:
    started = time.perf_counter()
    command = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, env=os.environ | variables)
    if done.returncode:
        raise ErrandsError(done.stderr)
    *output, peak = done.stdout.splitlines()
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(time.perf_counter() - started, int(peak) * unit / 1e9, "\n".join(output))
