"""The callback that keeps a run folder up to date: its log, its checkpoints and its reward weights."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import msgspec
from filelock import FileLock
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint

from configs.schema import Config, DataConfig
from datamodules.storage import write_text
from errands.report.tables import Rows, run_tables, task_rows
from errands.report.tasks import as_tasks, read_validation, write_validation
from errands.runs import ENVIRONMENT, RunFolder, write_json
from errands.tables import csv_text
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.loggers import MetricsFile, WandbRun
from lightning_modules.staged import StagedModule

_SAMPLES = 20
_SAMPLE_COLUMNS = ("id", "description", "program", "expert", "mean_lcs", "executability", "reason")


def resume_point(folder: RunFolder) -> Path | None:
    """The checkpoint of the last whole epoch. None if there is none yet, so that training starts from the beginning."""
    for path in (folder.last, _whole_epoch(folder)):
        if path.exists() and read_checkpoint(path)["whole_epoch"]:
            return path
    return None


def _whole_epoch(folder: RunFolder) -> Path:
    """Where the previous `last.ckpt` is kept when a step or time limit ends training within an epoch."""
    return folder.checkpoints / "epoch.ckpt"


def _is_public(data: DataConfig) -> bool:
    """Whether all text comes from the starter corpus or the published one, and none from the user."""
    return (data.name, data.root) == ("starter", None) or (data.name, data.splits) == ("virtualhome", None)


class Recorder(Checkpoint):
    """Only the first process touches the folder. `begin` writes its first files, once the folder is locked."""

    def __init__(self, config: Config, folder: RunFolder, begin: Callable[[], None]) -> None:
        self.config = config
        self.folder = folder
        self.best: dict[str, Any] = {"scores": {}}
        """The `epoch`, `scores` and `samples` of the best checkpoint."""
        self.latest: dict[str, Any] = {}
        """The last row of the log."""
        self.wandb: WandbRun | None = None
        self._begin = begin
        self._epochs_done = 0
        self._whole = True
        self._lock: FileLock | None = None
        self._metrics: MetricsFile | None = None

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "epochs_done": self._epochs_done}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self._epochs_done = state_dict["best"], state_dict["epochs_done"]

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(whole_epoch=self._whole, epochs_done=self._epochs_done)

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        # All processes have joined by now, so none of them can take the first one's files for an older run.
        if trainer.is_global_zero:
            self._lock = self.folder.lock()
            if not self.config.resume:
                self.folder.require_unused()
            self._begin()
            manifest = self.folder.manifest()
            self.wandb = WandbRun(self.config.logger.wandb, manifest.id, self.folder.path, asdict(self.config))
            if self.wandb.id != manifest.id:  # so that resuming continues the sweep's run
                write_json(self.folder.path / "run.json", msgspec.to_builtins(manifest) | {"id": self.wandb.id})

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._whole = trainer.fit_loop.epoch_loop.batch_progress.current.completed == trainer.num_training_batches
        self._record(trainer, cast(StagedModule, pl_module))

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn == "validate":  # a run with no epochs
            self._record(trainer, cast(StagedModule, pl_module))

    def close(self, succeeded: bool) -> None:
        if self.wandb is not None:
            if succeeded:
                self._send_results(self.wandb)
            self.wandb.finish(succeeded)
        if self._lock is not None:
            self._lock.release()

    def _send_results(self, wandb: WandbRun) -> None:
        if scores := self.best["scores"]:
            wandb.log({f"best/{name}": value for name, value in {"epoch": self.best["epoch"], **scores}.items()})
            wandb.log_tables(self._tables)
        if self.config.logger.wandb.upload_checkpoint:
            path = self.folder.path
            copies = sorted(file for part in (ENVIRONMENT, "plugins") for file in (path / part).rglob("*.*"))
            files = [self.folder.best, path / "run.json", path / "config.yaml", *filter(Path.is_file, copies)]
            wandb.log_model(path, files, {"epoch": self.best.get("epoch"), **scores})

    def _tables(self) -> dict[str, Rows]:
        validation = read_validation(self.folder)
        with_text = self.config.logger.wandb.upload_text or _is_public(self.config.data)
        return run_tables(validation.predictions, with_text) if validation else {}

    def _record(self, trainer: Trainer, module: StagedModule) -> None:
        """The row comes first and `last.ckpt` last, so a crash in between only means that the epoch is repeated."""
        self._log(trainer, module)
        epoch = trainer.current_epoch
        self._epochs_done = min(epoch + self._whole, self.config.stages.epochs)
        ending = trainer.should_stop or epoch + 1 >= self.config.stages.epochs
        if not (module.scores or ending):
            return
        to_beat = self.best["scores"].get(module.selection, -math.inf)
        improved = self._whole and module.scores.get(module.selection, math.nan) >= to_beat
        if improved:
            self.best = {"epoch": epoch, "scores": module.scores, "samples": module.predictions[:_SAMPLES]}
        if improved or not self.best["scores"]:
            trainer.save_checkpoint(self.folder.best, weights_only=True)
        if trainer.is_global_zero:
            write_json(self.folder.path / "reward_weights.json", module.reward_weights())
            if improved:
                write_validation(self.folder, epoch, module.predictions)
                samples = as_tasks(self.best["samples"], "validation")
                write_text(self.folder.path / "samples.csv", csv_text(task_rows(samples, _SAMPLE_COLUMNS)))
            if not self._whole and resume_point(self.folder) == self.folder.last:
                self.folder.last.replace(_whole_epoch(self.folder))
        trainer.save_checkpoint(self.folder.last, weights_only=False)
        if self._whole and trainer.is_global_zero:
            _whole_epoch(self.folder).unlink(missing_ok=True)

    def _log(self, trainer: Trainer, module: StagedModule) -> None:
        groups = {
            "train": module.logged.drain(),
            "weight": module.reward_weights() if module.stage.name == "irl" else {},
            "val": module.scores,
            "env": module.environment.drain(trainer),
        }
        self.latest = {"epoch": trainer.current_epoch, "step": trainer.global_step, "stage": module.stage.name}
        self.latest |= {f"{group}/{name}": value for group, row in groups.items() for name, value in row.items()}
        if self.wandb is None:
            return
        if self._metrics is None:
            names: dict[str, Iterable[str]] = {
                "train": module.logged.columns,
                "weight": module.reward_weights(),
                "val": module.score_names,
                "env": ("checks", "cache_hit_rate", "latency_ms"),
            }
            columns = ["epoch", "step", "stage", *(f"{group}/{name}" for group in names for name in names[group])]
            self._metrics = MetricsFile(self.folder.metrics, columns, trainer.current_epoch)
        self._metrics.append(self.latest)
        self.wandb.log(self.latest)
