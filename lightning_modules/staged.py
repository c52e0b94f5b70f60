"""What every module that trains has in common, and what a run's recorder reads from it."""

from collections.abc import Sequence
from typing import Any

import torch
from pytorch_lightning import LightningModule

from configs.schema import Config, Stage
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.metrics import SCORES, Means


class StagedModule(LightningModule):
    """One fit runs both stages with one automatic optimiser, which starts afresh in each."""

    selection = "mean_lcs"
    """The validation score that picks the best checkpoint."""
    score_names: Sequence[str] = SCORES
    config: Config
    environment: EnvironmentCallback
    logged: Means
    scores: dict[str, float]
    """Of this epoch's validation, and empty if it had none."""
    predictions: list[dict[str, Any]]

    @property
    def stage(self) -> Stage:
        return self.config.stages.at(self.current_epoch)

    def reward_weights(self) -> dict[str, float]:
        return {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # Under mixed precision, Lightning cannot clip the gradients of a fused optimiser.
        return torch.optim.AdamW(self.parameters(), fused=self.config.trainer.gradient_clip_val is None)

    def on_train_batch_start(self, batch: Any, batch_index: int) -> None:
        if batch_index:
            return
        self.scores = {}
        (optimiser,) = self.trainer.optimizers
        _, config, epoch = self.stage
        if epoch == 0:
            optimiser.state.clear()
        decay = 0.5 ** (epoch / config.half_life) if config.half_life else 1.0
        for group in optimiser.param_groups:
            group.update(lr=config.learning_rate * decay, weight_decay=config.weight_decay)
