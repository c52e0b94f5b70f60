"""The training objectives, as pure functions of log-probabilities. Each gives one loss for each program."""

import torch
from torch import Tensor

_TYPICAL_STEPS = 10


def focal_loss(log_probs: Tensor, gamma: float) -> Tensor:
    """Cross-entropy that counts a command for less as it becomes likely; plain cross-entropy when `gamma` is 0.

    `log_probs` is [programs, steps]: each command, the end token, then zeros.
    """
    if gamma == 0:
        return -log_probs.sum(-1)
    miss = (-torch.expm1(log_probs)).clamp(min=1e-12)
    return -(miss**gamma * log_probs).sum(-1)


def length_weights(steps: Tensor, power: float) -> Tensor:
    """How much each expert of `steps` choices counts. The metrics count a short program as much as a long one."""
    return (_TYPICAL_STEPS / steps) ** power


def entropy_regularised(rewards: Tensor, log_probs: Tensor, entropy_weight: float) -> Tensor:
    """Rewards whose policy gradient is that of equation 11, since entropy is the mean of -log q over samples."""
    return rewards - entropy_weight * log_probs.detach()


def leave_one_out(rewards: Tensor) -> Tensor:
    """For rewards [descriptions, samples], the mean over the other samples of the same description."""
    return (rewards.sum(-1, keepdim=True) - rewards) / (rewards.shape[-1] - 1)


def policy_gradient_loss(log_probs: Tensor, rewards: Tensor, baseline: Tensor) -> Tensor:
    """REINFORCE for whole programs. With the greedy program's reward as the baseline, this is SCST."""
    return -(rewards - baseline).detach() * log_probs
