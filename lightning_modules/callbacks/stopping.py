"""Ending a fit early, in ways that leave it resumable."""

import signal
import threading
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer


class StopOnSignal(Callback):
    """Ctrl-C or SIGTERM ends the fit before its next batch, and a second one ends it at once.

    An exception at an arbitrary moment can be swallowed by a finaliser. Lightning's own SIGTERM handler starts a
    broadcast in mid-step, and then exits with status 0.
    """

    def __init__(self) -> None:
        self.received = False

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning puts the original handlers back when the fit ends.
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._receive)

    def on_train_batch_start(self, *_: Any) -> None:
        self._stop_if_asked()

    def _receive(self, *_: Any) -> None:
        self._stop_if_asked()
        self.received = True

    def _stop_if_asked(self) -> None:
        if self.received:
            raise KeyboardInterrupt


class StepLimit(Callback):
    """Stands in for the Trainer's `max_steps`, under which a resumed fit repeats the end of its last epoch."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop |= 0 < self.steps <= trainer.global_step

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        self.on_train_start(trainer, pl_module)
