"""Running the plan: one job at a time on each core."""

import contextlib
import gc
import io
import multiprocessing
import os
import signal
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from envs.errors import ErrandsError, InputError
from errands.reproduction.plan import Job
from errands.settings import evaluation_settings, training_settings
from errands.tables import console


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(jobs: Sequence[Job], workers: int) -> None:
    """Every job resumes, so one that has finished costs only a check that its settings and data are the same."""
    trainer = training_settings(jobs[0].overrides).trainer
    if trainer.num_nodes > 1 or not (
        trainer.devices == 1 or (isinstance(trainer.devices, list) and len(trainer.devices) == 1)
    ):
        raise InputError("Each job of the sweep uses one device. Use --workers to run more at once.")
    waiting, done = list(jobs), set[Job | None]([None])
    running: dict[Future[None], Job] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        try:
            while waiting or running:
                for job in [job for job in waiting if job.start in done][: workers - len(running)]:
                    waiting.remove(job)
                    running[pool.submit(_run, job)] = job
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    done.add(job := running.pop(future))
                    console(stderr=True).print(f"{len(done) - 1}/{len(jobs)} {job.folder.name}")
        except BrokenProcessPool:
            raise ErrandsError(
                "A worker was killed, perhaps for lack of memory. Run the command again to go on."
            ) from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _run(job: Job) -> None:
    import torch

    from errands.comparison import scored
    from errands.training import run_training

    # One thread, so that the results do not depend on the number of workers.
    torch.set_num_threads(1)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        run_training(training_settings(job.overrides))
        for split, constraint in job.evaluations:
            scored(evaluation_settings(job.evaluation(split, constraint)))
    gc.collect()  # a finished Trainer is full of cycles, and the next job would freeze them in place
