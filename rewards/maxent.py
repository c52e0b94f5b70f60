"""The MaxEnt IRL gradient for linear rewards, by importance sampling (Ghosh and Srivastava 2021, section 3.3.2)."""

from typing import NamedTuple

from torch import Tensor


class WeightGradient(NamedTuple):
    gradient: Tensor
    """[components]: the direction in which the experts become more likely."""
    effective_sample_size: Tensor
    """Between 1, when one sample has all the weight, and the number of samples."""


def importance_weights(log_weights: Tensor) -> Tensor:
    """Weights that sum to 1 along the last axis. Finite for any finite input."""
    return log_weights.double().softmax(-1)


def effective_sample_size(weights: Tensor) -> Tensor:
    """Kish's effective sample size of normalised weights, along the last axis."""
    return 1 / weights.square().sum(-1)


def weight_gradient(reward_weights: Tensor, experts: Tensor, samples: Tensor, log_probs: Tensor) -> WeightGradient:
    """Equation 10, with the importance weights of equation 7 in log space.

    Args:
        reward_weights: [components]
        experts: [experts, components], the components of the experts' programs.
        samples: [groups, samples, components], the components of programs drawn from the policy. Each group has its
            own partition function; the paper puts all samples in one.
        log_probs: [groups, samples], the policy's log-probability of each of those programs.
    """
    samples = samples.double()
    weights = importance_weights(samples @ reward_weights.double() - log_probs)
    expected = (weights.unsqueeze(-1) * samples).sum(1).mean(0)
    gradient = experts.double().mean(0) - expected
    return WeightGradient(gradient.to(reward_weights.dtype), effective_sample_size(weights).mean())
