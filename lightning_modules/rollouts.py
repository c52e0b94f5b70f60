"""Drawing programs from the policy, and measuring them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from configs.schema import IrlConfig
from datamodules.batch import Batch
from envs.commands import Program
from envs.protocol import World
from lightning_modules.decoding.choosers import Sampling, greedy
from lightning_modules.decoding.constrained import Checker
from lightning_modules.decoding.loop import Decoded, decode
from lightning_modules.policies.base import Policy
from rewards.protocol import Attempts
from rewards.reward import Reward


class Rollouts(NamedTuple):
    sampled: Decoded
    """`samples` programs for each example, one example after another."""
    log_probs: Tensor
    """[examples, samples]: their log-probabilities, with gradient."""
    greedy: Decoded | None
    """One program for each example, if the baseline needs it."""


def roll_out(policy: Policy, batch: Batch, config: IrlConfig, seed: int) -> Rollouts:
    """Sample, decode greedily and score, all from one pass of the encoder.

    Dropout is off throughout. It would make the baseline random, and scoring a program under another network than the
    one that drew it biases the gradient. A description draws the same noise whichever device it is on.
    """
    device = batch.tokens.device
    shape = (batch.global_size, config.samples, config.max_length, policy.draws)
    noise = torch.rand(shape, generator=torch.Generator().manual_seed(seed))[list(batch.rows) or [0]]
    tasks = torch.arange(len(batch.examples), device=device)
    with policy.steady():
        memory = policy.encode(batch)
        with torch.no_grad():
            sampling = Sampling(noise.flatten(0, 1).to(device))
            sampled = decode(policy, memory, tasks.repeat_interleave(config.samples), sampling, config.max_length)
            best = decode(policy, memory, tasks, greedy, config.max_length) if config.baseline == "greedy" else None
        torch.clear_autocast_cache()  # or weights that were cast without a gradient would be used again
        log_probs = policy.score(memory, sampled.programs).sum(1)
    return Rollouts(sampled, log_probs.view(-1, config.samples), best)


def measure(reward: Reward, checker: Checker, batch: Batch, programs: Sequence[Program]) -> Tensor:
    """[examples, programs each, components], for equally many programs of each example, one example after another."""
    each = len(programs) // len(batch.examples)
    examples = [example for example in batch.examples for _ in range(each)]
    nouns = [found for found in batch.nouns for _ in range(each)]
    worlds = [example.world or World.of(None) for example in examples]
    verdicts = checker.run(worlds, programs) if reward.needs_verdicts else ()
    return reward.measure(Attempts(programs, examples, nouns, verdicts)).unflatten(0, (-1, each))
