"""Drawing programs from the policy, and measuring them."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from configs.schema import IrlConfig
from datamodules.batch import Batch
from envs.commands import Program
from envs.protocol import World
from lightning_modules.decoding.choosers import Sampling, greedy
from lightning_modules.decoding.constrained import Checker
from lightning_modules.decoding.loop import Decoded, decode
from lightning_modules.policies.base import Coded, Policy
from rewards.protocol import Attempts
from rewards.reward import Reward


class Rollouts(NamedTuple):
    sampled: Decoded
    """Equally many programs for each example, one example after another."""
    log_probs: Tensor
    """[examples, samples]: their log-probabilities, with gradient."""
    greedy: Decoded | None
    """One program for each example, if the baseline needs it."""


def roll_out(policy: Policy, batch: Batch, config: IrlConfig, seed: int) -> Rollouts:
    """Sample, decode greedily and score, all from one pass of the encoder.

    The decoder runs without dropout, since scoring a program under another network than the one that drew it biases
    the gradient. The encoder's dropout is shared by all samples, so it stays on unless there is a greedy baseline,
    which it would make random. A description draws the same noise whichever device it is on.
    """
    device = batch.tokens.device
    samples = max(config.samples, config.least_programs // batch.global_size)
    shape = (batch.global_size, samples, config.max_length, policy.draws)
    noise = torch.rand(shape, generator=torch.Generator().manual_seed(seed))[list(batch.rows) or [0]]
    tasks = torch.arange(len(batch.examples), device=device)
    self_critical = config.baseline == "greedy"
    with policy.steady() if self_critical else nullcontext():
        memory = policy.encode(batch)
    with policy.steady():
        with torch.no_grad():
            sampling = Sampling(noise.flatten(0, 1).to(device))
            sampled = decode(policy, memory, tasks.repeat_interleave(samples), sampling, config.max_length)
            best = decode(policy, memory, tasks, greedy, config.max_length) if self_critical else None
        torch.clear_autocast_cache()  # or weights that were cast without a gradient would be used again
        return Rollouts(sampled, _score_distinct(policy, memory, sampled.programs, samples), best)


def _score_distinct(policy: Policy, memory: Any, programs: Coded, samples: int) -> Tensor:
    """[examples, samples]. A confident policy often draws one program twice, and that is scored once."""
    codes = programs.codes.unflatten(0, (-1, samples))
    first_alike = (codes[:, :, None] == codes[:, None]).all(-1).byte().argmax(-1)
    distinct, which = (programs.tasks * samples + first_alike.flatten()).unique(return_inverse=True)
    scores = policy.score(memory, Coded(*(part[distinct] for part in programs))).sum(1)
    return scores.index_select(0, which).view(-1, samples)


def measure(reward: Reward, checker: Checker, batch: Batch, programs: Sequence[Program]) -> Tensor:
    """[examples, programs each, components], for equally many programs of each example, one example after another."""
    each = len(programs) // len(batch.examples)
    examples = [example for example in batch.examples for _ in range(each)]
    nouns = [found for found in batch.nouns for _ in range(each)]
    worlds = [example.world or World.of(None) for example in examples]
    verdicts = checker.run(worlds, programs, reward.needs_changes) if reward.needs_verdicts else ()
    experts = (
        checker.run(worlds[::each], [e.program or () for e in batch.examples], True) if reward.needs_changes else ()
    )
    attempts = Attempts(programs, examples, nouns, verdicts, [verdict for verdict in experts for _ in range(each)])
    return reward.measure(attempts).unflatten(0, (-1, each))
