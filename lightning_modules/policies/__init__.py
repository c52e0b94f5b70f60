"""Policies: models that propose and score commands."""

from importlib import import_module

from lightning_modules.policies.base import Policy

_CLASSES = {
    "factored": "FactoredPolicy",
    "language_model": "LanguageModelPolicy",
    "lstm": "LstmPolicy",
    "random": "RandomPolicy",
    "retrieval": "RetrievalPolicy",
}


def policy_class(name: str) -> type[Policy]:
    """The built-in policy with this short name. Only its own module is imported."""
    return getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])
