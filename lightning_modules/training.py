"""Both stages of training: supervised, then reward-weight updates alternating with policy gradient steps."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from configs.schema import Config
from datamodules.batch import Batch
from envs.errors import ErrandsError
from lightning_modules import losses
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.decoding.loop import Decoded
from lightning_modules.metrics import Means
from lightning_modules.policies.base import Policy
from lightning_modules.ranks import gather_rows
from lightning_modules.rollouts import measure, roll_out
from lightning_modules.scoring import ScoringModule
from lightning_modules.staged import StagedModule
from rewards.reward import Reward
from rewards.similarity import bare

_PAPER_TRAIN_SIZES, _PAPER_WEIGHT_SAMPLES = (70, 221, 697), (5, 50, 150)
_LOGGED = ("loss", "supervised_loss", "reward", "entropy", "length", "empty", "cut_short", "effective_sample_size")


class TrainingModule(ScoringModule[Reward], StagedModule):
    """Each step seeds itself from its place in the run, so resuming needs no saved random state."""

    def __init__(
        self, config: Config, policy: Policy, reward: Reward, environment: EnvironmentCallback, train_size: int
    ) -> None:
        super().__init__(policy, reward, config.decoding, environment)
        self.config = config
        paper_samples = round(np.interp(train_size, _PAPER_TRAIN_SIZES, _PAPER_WEIGHT_SAMPLES))
        self.weight_samples = config.stages.irl.weight_samples or paper_samples
        self.logged = Means([*_LOGGED, *(f"component/{name}" for name in reward.components)])

    def reward_weights(self) -> dict[str, float]:
        return self.reward.named_weights()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["policy"] = self.policy.blueprint()

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        place = np.random.SeedSequence([self.config.seed, *self.stage.key, batch_index])
        shared_seed, *device_seeds = place.generate_state(1 + self.trainer.world_size).tolist()
        torch.manual_seed(device_seeds[self.global_rank])
        if self.stage.name == "supervised":
            each = self._supervised_loss(batch)
        else:
            each = self._irl_loss(batch, batch_index, shared_seed)
        self._note(batch, loss=each)
        # DDP averages gradients over devices, so this gives the mean over the global batch however it was shared out.
        loss = each[: len(batch.rows)].sum() * (self.trainer.world_size / batch.global_size)
        if not loss.isfinite():
            raise ErrandsError(f"The loss is not finite at step {self.global_step}. Try a lower learning rate.")
        return loss

    def _supervised_loss(self, batch: Batch) -> Tensor:
        """[examples]: 0 where there is no expert."""
        experts = [example.program or () for example in batch.examples]
        coded = self.policy.coded(range(len(experts)), experts, self.device)
        log_probs = self.policy.score(self.policy.encode(batch), coded)
        config = self.config.stages.supervised
        weights = self._labelled(batch) * losses.length_weights(coded.steps, config.length_power)
        each = losses.focal_loss(log_probs, config.focal_gamma) * weights
        self._note(batch, supervised_loss=each)
        return each

    def _irl_loss(self, batch: Batch, batch_index: int, seed: int) -> Tensor:
        """[examples]. Rollouts, then their components, then the weight update if one is due, then the policy's loss."""
        config = self.config.stages.irl
        sampled, log_probs, best = roll_out(self.policy, batch, config, seed)
        values = self._measure(batch, sampled)
        if not self.reward.calibrated:
            labelled = gather_rows(self._labelled(batch), batch).bool().repeat_interleave(values.shape[1])
            self.reward.calibrate(gather_rows(values, batch).flatten(0, 1), labelled, config.scale_floor)
        if batch_index == 0 and self.stage.epoch % config.weight_every == 0 and self.reward.learned.any():
            self._update_weights(batch, values, log_probs.detach())
        rewards = self.reward(values)
        self._note_rollouts(batch, sampled, values, rewards)

        returns = losses.entropy_regularised(rewards, log_probs, config.entropy_weight)
        if best is None:
            baseline = losses.leave_one_out(returns)
        else:
            best_rewards = self.reward(self._measure(batch, best))
            baseline = losses.entropy_regularised(best_rewards, best.log_probs[:, None], config.entropy_weight)
        each = losses.policy_gradient_loss(log_probs, returns, baseline).mean(1)
        if config.supervised_weight:
            each = each + config.supervised_weight * self._supervised_loss(batch)
        return each

    def _update_weights(self, batch: Batch, values: Tensor, log_probs: Tensor) -> None:
        """Every device makes the same update, from the first labelled tasks of the global batch."""
        programs = [bare(example.program or ()) for example in batch.examples]
        experts = measure(self.reward, self.environment, batch, programs)[:, 0]
        rows = gather_rows(self._labelled(batch), batch).nonzero()[: self.weight_samples, 0]
        experts, values, log_probs = (gather_rows(part, batch)[rows] for part in (experts, values, log_probs))
        if len(rows):
            config = self.config.stages.irl
            if config.partition == "pooled":
                values, log_probs = values[None, :, 0], log_probs[None, :, 0]
            size = self.reward.update(experts, values, log_probs, config.weight_learning_rate)
            self.logged.update({"effective_sample_size": size})

    def _measure(self, batch: Batch, decoded: Decoded) -> Tensor:
        return measure(self.reward, self.environment, batch, self.policy.programs(decoded.programs.codes))

    def _labelled(self, batch: Batch) -> Tensor:
        return torch.tensor([float(example.program is not None) for example in batch.examples], device=self.device)

    def _note_rollouts(self, batch: Batch, sampled: Decoded, values: Tensor, rewards: Tensor) -> None:
        cut_off = sampled.cut_off.view_as(rewards)
        length = sampled.programs.steps.view_as(rewards) - (~cut_off).long()
        entropy = -sampled.log_probs.view_as(rewards)
        components = {f"component/{name}": values[..., column] for column, name in enumerate(self.reward.components)}
        self._note(
            batch, reward=rewards, entropy=entropy, length=length, empty=length == 0, cut_short=cut_off, **components
        )

    def _note(self, batch: Batch, **values: Tensor) -> None:
        self.logged.update({name: tensor[: len(batch.rows)] for name, tensor in values.items()})
