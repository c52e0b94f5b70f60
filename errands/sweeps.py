"""`errands train -m`: one run for each combination of values."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from configs.compose import compose, expand
from envs.errors import ErrandsError
from errands.runs import RunFolder
from errands.settings import training_settings


def _train_command() -> list[str]:
    """How this process was started, up to its options. Lightning starts a job again for each device, so each job needs
    a command line of its own."""
    program = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    return [sys.executable, *program, *(["train"] if sys.argv[1] == "train" else [])]


def run_sweep(overrides: Sequence[str]) -> None:
    """Each job gets a folder under `run_dir`, named after the values that set it apart."""
    places = [override for override in overrides if override.startswith("run_dir=")]
    parent = Path(compose(places).run_dir or RunFolder.fresh().path)
    jobs = expand([override for override in overrides if override not in places])
    for number, job in enumerate(jobs):
        own = [override for override in job if not all(override in other for other in jobs)]
        job.append(f"run_dir={parent / re.sub(r'[^A-Za-z0-9.=-]+', '_', '_'.join([str(number), *own]))}")
    for job in jobs:  # a mistake in the last job should not wait for the others
        training_settings(job)
    failed = [job for job in jobs if subprocess.run([*_train_command(), *job], check=False).returncode]
    if failed:
        raise ErrandsError(f"{len(failed)} of {len(jobs)} runs failed, first: {' '.join(failed[0])}")
