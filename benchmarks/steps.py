"""The CPU time of training steps, taken inside the product's own loop."""

import contextlib
import io
import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from envs.client import Client
from envs.household import Household
from errands.settings import training_settings
from errands.training import run_training

_WARM_UP = 4
QUIET = ("logger.wandb.mode=disabled", "trainer.enable_progress_bar=false", "trainer.accelerator=cpu")


def unit_seconds() -> float:
    """The CPU time of one 1024 x 1024 x 1024 float32 matrix product."""
    matrix = torch.ones(1024, 1024)
    started = time.process_time()
    torch.matmul(matrix, matrix)
    return time.process_time() - started


@dataclass(frozen=True)
class Steps:
    seconds: float
    """The median CPU time of a step, from making its batch to the end of the optimiser's update."""
    unit: float
    """The median of a unit, taken between those steps."""
    rollout_length: float | None

    @property
    def units(self) -> float:
        return self.seconds / self.unit


class _Stopwatch(Callback):
    def __init__(self) -> None:
        self.steps: list[float] = []
        self.units: list[float] = []
        self.lengths: list[float] = []
        self.started = 0.0

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self._ready(trainer, module)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        self.steps.append(time.process_time() - self.started)
        self._ready(trainer, module)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if length := module.logged.compute().get("length"):
            self.lengths.append(length)

    def _ready(self, trainer: Any, module: Any) -> None:
        """Forget every verdict and every state after a prefix. Starting worlds are prepared, as they are on loading."""
        if module.stage.name == "irl":
            household = Household(trainer.datamodule.corpus.root)
            for example in trainer.datamodule.train.examples[:16_384]:
                household.validate(example.world)
            assert household.info.fingerprint
            module.environment.client = Client(household)
        self.units.append(unit_seconds())
        self.started = time.process_time()


def train(overrides: Sequence[str], folder: Path, *callbacks: Callback) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        run_training(training_settings([*overrides, *QUIET, f"run_dir={folder}"]), callbacks)


def time_steps(overrides: Sequence[str], stage: str, epochs: int = 12, batches: int = 2) -> Steps:
    """Time the first `batches` steps of each epoch, which are the full ones, on one thread."""
    other = "irl" if stage == "supervised" else "supervised"
    limits = [f"stages.{stage}.epochs={epochs}", f"stages.{other}.epochs=0", f"stages.{stage}.batch_size=256"]
    limits += [f"trainer.limit_train_batches={batches}", f"trainer.check_val_every_n_epoch={epochs + 1}"]
    watch, threads = _Stopwatch(), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as folder:
            train([*overrides, *limits], Path(folder), watch)
    finally:
        torch.set_num_threads(threads)
    length = statistics.mean(watch.lengths) if watch.lengths else None
    return Steps(statistics.median(watch.steps[_WARM_UP:]), statistics.median(watch.units), length)
