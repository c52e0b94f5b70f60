"""The default policy, which chooses a command's objects and action separately."""

from lightning_modules.policies.factored.policy import FactoredPolicy

__all__ = ["FactoredPolicy"]
