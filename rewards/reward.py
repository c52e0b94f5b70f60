"""The reward: a weighted sum of scaled components."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from configs.schema import RewardConfig
from rewards.maxent import weight_gradient
from rewards.protocol import Attempts, Component


class Reward(nn.Module):
    """Equation 9. Weights and scales are buffers with explicit updates, so no optimiser touches them."""

    weights: Tensor
    scales: Tensor
    calibrated: Tensor
    learned: Tensor

    def __init__(self, components: Mapping[str, Component], settings: Mapping[str, RewardConfig]) -> None:
        super().__init__()
        active = {name: setting for name, setting in settings.items() if setting.mode != "off"}
        self.components = {name: components[name] for name in active}
        weights = [0.0 if setting.mode == "measured" else setting.weight for setting in active.values()]
        learned = [setting.mode == "learned" for setting in active.values()]
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32))
        self.register_buffer("scales", torch.tensor([setting.scale or 1.0 for setting in active.values()]))
        self._unscaled = {name for name, setting in active.items() if setting.scale is None}
        self.register_buffer("calibrated", torch.tensor(False))
        self.register_buffer("learned", torch.tensor(learned, dtype=torch.bool), persistent=False)
        self.needs_changes = any(component.needs_changes for component in self.components.values())
        self.needs_verdicts = any(component.needs_environment for component in self.components.values())

    def named_weights(self) -> dict[str, float]:
        return dict(zip(self.components, self.weights.tolist(), strict=True))

    def measure(self, attempts: Attempts) -> Tensor:
        """[programs, components]: the raw value of each component."""
        values = np.zeros((len(attempts.programs), len(self.components)), dtype=np.float32)
        labelled = [row for row, example in enumerate(attempts.examples) if example.program is not None]
        with_expert = attempts if len(labelled) == len(values) else attempts.take(labelled)
        for column, (name, component) in enumerate(self.components.items()):
            if not component.needs_expert:
                values[:, column] = component.measure(name, attempts)
            elif labelled:
                values[labelled, column] = component.measure(name, with_expert)
        return torch.from_numpy(values).to(self.weights.device)

    def forward(self, values: Tensor) -> Tensor:
        """The reward for raw values [..., components]."""
        return (values * (self.weights / self.scales)).sum(-1)

    def calibrate(self, values: Tensor, labelled: Tensor, floor: float) -> None:
        """Fix the scales that were not given at the standard deviations of `values` [programs, components].

        `labelled` [programs] marks those whose example has an expert.
        """
        for column, (name, component) in enumerate(self.components.items()):
            seen = values[labelled, column] if component.needs_expert else values[:, column]
            if len(seen) and name in self._unscaled:
                self.scales[column] = seen.std(correction=0).clamp(min=floor)
        self.calibrated.fill_(True)

    def update(self, experts: Tensor, samples: Tensor, log_probs: Tensor, rate: float) -> Tensor:
        """Take one step up `weight_gradient` from raw values, and return the effective sample size.

        Experts always score 1 on the components that compare with them, so those weights would grow for ever. The
        learned weights therefore keep the sum of their absolute values, and only their proportions change.
        """
        gradient, sample_size = weight_gradient(self.weights, experts / self.scales, samples / self.scales, log_probs)
        before = self.weights[self.learned]
        after = before + rate * gradient[self.learned]
        if before.any() and after.any():
            after *= before.abs().sum() / after.abs().sum()
        self.weights[self.learned] = after
        return sample_size
