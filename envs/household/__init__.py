"""A deterministic simulator of one person in an apartment."""

from envs.household.environment import Household

__all__ = ["Household"]
