"""Ending a fit early, in ways that leave it resumable."""

import signal
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer


class StopOnSigterm(Callback):
    """Treats SIGTERM as Ctrl-C. Lightning's handler starts a broadcast in mid-step, and then exits with status 0."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if callable(signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, signal.default_int_handler)


class StepLimit(Callback):
    """Stands in for the Trainer's `max_steps`, under which a resumed fit repeats the end of its last epoch."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop |= 0 < self.steps <= trainer.global_step

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        self.on_train_start(trainer, pl_module)
