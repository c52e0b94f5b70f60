"""What a person sees in the terminal while a run trains, and when it ends."""

import time
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, cast

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from errands.recorder import Recorder
from errands.tables import console, printable
from lightning_modules.staged import StagedModule

_SECONDS_BETWEEN_LINES = 10


class ProgressDisplay(Checkpoint):
    """A bar over epochs in a terminal, and otherwise a line now and then. Being a `Checkpoint` makes it run last."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        columns = BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=console(stderr=True), transient=True)
        self.task = self.bar.add_task("starting")
        self.printed = -float(_SECONDS_BETWEEN_LINES)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.update(self.task, total=trainer.max_epochs, completed=trainer.current_epoch)
        if trainer.is_global_zero and self.bar.console.is_terminal:
            self.bar.start()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        selection = cast(StagedModule, pl_module).selection
        row, best = self.recorder.latest, self.recorder.best["scores"].get(selection)
        figure = "reward" if row["stage"] == "irl" else "loss"
        text = f"{row['stage']}  {figure} {row[f'train/{figure}']:.3f}"
        text += f"  best val {selection} {best:.3f}" if best is not None else ""
        self.bar.update(self.task, description=text, completed=row["epoch"] + 1)
        due = time.monotonic() - self.printed >= _SECONDS_BETWEEN_LINES
        if due and trainer.is_global_zero and not self.bar.console.is_terminal:
            self.printed = time.monotonic()
            self.bar.console.print(f"epoch {row['epoch'] + 1}/{trainer.max_epochs}  {text}")

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.live.stop()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self.bar.live.stop()


def print_figures(title: str, figures: Mapping[str, float]) -> None:
    table = Table(show_header=False, box=None)
    table.add_column()
    table.add_column(justify="right")
    for name, value in figures.items():
        table.add_row(name, str(value) if isinstance(value, int) else f"{value:.3f}")
    console().print(Text(f"\n{title}", style="bold"), table, sep="\n")


def print_samples(samples: Sequence[Mapping[str, Any]]) -> None:
    for sample in samples:
        table = Table("predicted", "expert", box=None)
        for predicted, expert in zip_longest(sample["program"], sample["expert"], fillvalue=""):
            table.add_row(Text(printable(predicted)), Text(printable(expert)))
        console().print(Text(f"\n{printable(sample['description'])}", style="bold"), table, sep="\n")
        if sample["fail_index"] is not None:
            console().print(printable(f" (fails at command {sample['fail_index'] + 1}: {sample['reason']})"))
        elif sample["executability"]:
            console().print(" (runs)")
