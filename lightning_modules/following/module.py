"""Learning to follow documents by policy gradient, while building a model of the interface."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from configs.schema import Config
from datamodules.documents import DocumentBatch
from datamodules.help import Document
from envs.protocol import World
from lightning_modules import losses
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.following.accuracy import ACCURACIES, SELECTION, accuracies, document_record
from lightning_modules.following.credit import advantages
from lightning_modules.following.episode import Episode, follow
from lightning_modules.following.exploration import explore
from lightning_modules.following.model import InterfaceModel, Transition
from lightning_modules.following.policies import FOLLOWERS, LogLinear
from lightning_modules.following.screen import Screen
from lightning_modules.metrics import SCORES, Means, mean_scores
from lightning_modules.ranks import gather_in_order
from lightning_modules.staged import StagedModule


class FollowingModule(StagedModule):
    """The model changes only between training steps, and in the same way on every device."""

    selection = SELECTION
    score_names = (*ACCURACIES, *SCORES)

    def __init__(self, config: Config, environment: EnvironmentCallback) -> None:
        super().__init__()
        self.config, self.environment = config, environment
        torch.manual_seed(config.seed)
        self.policy = FOLLOWERS[config.policy]()
        self.model = InterfaceModel()
        self.logged = Means(["loss", "reward", "length", "transitions"])
        self.scores, self.predictions = {}, []
        self._share: list[tuple[int, dict[str, Any]]] = []

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Adam keeps moving at full speed as a choice becomes certain, and the policy stops exploring too soon."""
        return torch.optim.SGD(self.parameters())

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["interface"] = self.model.saved()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.model = InterfaceModel(checkpoint["interface"])

    def map_menus(self, worlds: Iterable[World]) -> None:
        """Open every menu of these worlds, for the baseline that searches instead of learning."""
        for world in worlds:
            for transition in self._explore(world):
                self.model.add(transition)

    def follow(self, document: Document) -> Episode:
        """Take the best action at every step, and learn nothing."""
        screen = Screen(self.environment, document.world)
        return follow(self.policy, self.model, screen, document.sentences, self.config.decoding.max_length)

    def training_step(self, batch: DocumentBatch, batch_index: int) -> Tensor:
        config, policy, seen, each = self.config.stages.irl, self.policy, [], []
        assert isinstance(policy, LogLinear)
        for place, document, _ in batch.share:
            random = np.random.default_rng([self.config.seed, self.stage.epoch, place])
            transitions = self._explore(document.world)
            screens = (Screen(self.environment, document.world) for _ in range(config.samples))
            episodes = [
                follow(policy, self.model, one, document.sentences, config.max_length, random) for one in screens
            ]
            each.append(self._loss(policy, episodes))
            seen.append((place, [*transitions, *(found for episode in episodes for found in episode.transitions())]))
        if self.config.model.look_ahead:
            for transitions in gather_in_order(seen):
                for transition in transitions:
                    self.model.add(transition)
        self.logged.update({"transitions": torch.tensor(len(self.model.revealed))})
        idle = 0 * policy.weights[0]  # DDP needs a gradient from every device
        return sum(each, idle) * (self.trainer.world_size / batch.global_size)

    def validation_step(self, batch: DocumentBatch, batch_index: int) -> None:
        for place, document, high_level in batch.share:
            self._share.append((place, document_record(document, high_level, self.follow(document))))

    def on_validation_epoch_end(self) -> None:
        self.predictions = gather_in_order(self._share)
        self.scores, self._share = accuracies(self.predictions) | mean_scores(self.predictions), []

    def _explore(self, world: World) -> list[Transition]:
        commands = self.config.model.exploration * self.config.model.look_ahead
        return list(explore(self.environment, world, self.model, commands))

    def _loss(self, policy: LogLinear, episodes: list[Episode]) -> Tensor:
        loss = torch.zeros(())
        if decisions := [decision for episode in episodes for decision in episode.decisions]:
            log_probs = policy.log_probs(decisions)
            gains = losses.entropy_regularised(advantages(episodes), log_probs, self.config.stages.irl.entropy_weight)
            loss = losses.policy_gradient_loss(log_probs, gains, torch.zeros(())).sum() / len(episodes)
        reward, length = torch.tensor([(episode.rewards().sum(), len(episode.steps)) for episode in episodes]).float().T
        self.logged.update({"loss": loss, "reward": reward, "length": length})
        return loss
