"""A fine-tuned language model that writes programs as text."""

from lightning_modules.policies.language_model.policy import LanguageModelPolicy

__all__ = ["LanguageModelPolicy"]
