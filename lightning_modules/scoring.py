"""A module that decodes a split and scores the programs."""

from typing import Any, Generic, TypeVar

from pytorch_lightning import LightningModule

from configs.schema import DecodingConfig
from datamodules.batch import Batch
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.checkpoints import require_finite
from lightning_modules.decoding.search import search
from lightning_modules.metrics import SCORES, Means, score_columns, score_records
from lightning_modules.policies.base import Policy
from lightning_modules.ranks import gather_in_order
from rewards.reward import Reward

R = TypeVar("R", bound=Reward | None)


class ScoringModule(LightningModule, Generic[R]):
    """After each validation, every device holds the `scores` and the `predictions` of the whole split."""

    def __init__(self, policy: Policy, reward: R, decoding: DecodingConfig, environment: EnvironmentCallback) -> None:
        super().__init__()
        self.policy = policy
        self.reward = reward
        self.decoding = decoding
        self.environment = environment
        self.means = Means(SCORES)
        self.scores: dict[str, float] = {}
        self.predictions: list[dict[str, Any]] = []
        self._share: list[tuple[int, dict[str, Any]]] = []

    def on_validation_start(self) -> None:
        require_finite(self.policy.parameters())

    def validation_step(self, batch: Batch, batch_index: int) -> None:
        if not batch.rows:
            return
        predictions = [best for best, *_ in search(self.policy, batch, self.decoding, self.environment, self.reward)]
        records = score_records(self.environment, batch.examples, predictions)
        self.means.update(score_columns(records))
        self._share += [(batch.global_start + row, record) for row, record in zip(batch.rows, records, strict=True)]

    def on_validation_epoch_end(self) -> None:
        self.scores = self.means.drain()
        self.predictions = gather_in_order(self._share)
        self._share = []
