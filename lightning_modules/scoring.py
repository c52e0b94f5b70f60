"""A module that decodes a split and scores the programs."""

from typing import Any

import torch
from pytorch_lightning import LightningModule

from configs.schema import DecodingConfig
from datamodules.batch import Batch
from envs.protocol import Capability, World
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.checkpoints import require_finite
from lightning_modules.decoding.search import search
from lightning_modules.metrics import SCORES, Means, score
from lightning_modules.policies.base import Policy
from lightning_modules.ranks import gather_objects
from rewards.reward import Reward
from rewards.similarity import bare


class ScoringModule(LightningModule):
    """After each validation, every device holds the `scores` and the `predictions` of the whole split."""

    def __init__(
        self, policy: Policy, reward: Reward, decoding: DecodingConfig, environment: EnvironmentCallback
    ) -> None:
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
        worlds = [example.world or World.of(None) for example in batch.examples]
        experts = [example.program or () for example in batch.examples]
        changes = Capability.CHANGES in self.environment.info.capabilities
        verdicts = self.environment.run(worlds, [prediction.program for prediction in predictions], changes)
        as_written = self.environment.run(worlds, experts, changes)
        unnumbered = self.environment.run(worlds, list(map(bare, experts)))
        scores = list(map(score, predictions, verdicts, experts, as_written, unnumbered))
        columns = {name: [value for row in scores if (value := row[name]) is not None] for name in SCORES}
        self.means.update({name: torch.tensor(column, dtype=torch.float64) for name, column in columns.items()})
        write = self.environment.info.grammar.write
        for index, (row, example) in enumerate(zip(batch.rows, batch.examples, strict=True)):
            record = {
                "id": example.id,
                "description": example.description,
                "activity": example.activity,
                "program": list(map(write, predictions[index].program)),
                "expert": list(map(write, example.program or ())),
                "ending": str(predictions[index].ending),
                "fail_index": verdicts[index].fail_index,
                "reason": verdicts[index].reason,
            }
            self._share.append((batch.global_start + row, record | scores[index]))

    def on_validation_epoch_end(self) -> None:
        self.scores = self.means.drain()
        self.predictions = [record for _, record in sorted(gather_objects(self._share), key=lambda pair: pair[0])]
        self._share = []
