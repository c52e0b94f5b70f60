"""Train models that turn an instruction into a program that runs.

The names here are the public Python API. Each is imported on first use, so that importing the package is instant.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from errands.carrying_out import Performer
    from errands.prediction import Predictor

_HOMES = {
    "envs.commands": ("Command", "Grammar", "Program"),
    "envs.errors": ("EnvironmentFailure", "ErrandsError", "InputError"),
    "envs.example": ("Example",),
    "envs.protocol": ("Capability", "Environment", "EnvironmentInfo", "Verdict", "World"),
    "envs.client": ("Client",),
    "envs.contract": ("check_environment",),
    "envs.stepping": ("SteppedEnvironment",),
    "envs.household": ("Household",),
    "rewards.protocol": ("Attempts", "Component", "component"),
    "configs.schema": ("ModelConfig",),
    "errands.contracts": ("check_policy", "check_reward"),
    "errands.answers": ("Answer",),
    "errands.prediction": ("Predictor",),
    "lightning_modules.policies.base": ("Coded", "Policy"),
    "lightning_modules.policies.simple": ("SimplePolicy",),
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = ["evaluate", "load", "train", *_MODULES]


def train(*overrides: str) -> Path:
    """Train with `key=value` settings, as on the command line, and return the run folder."""
    from errands.settings import training_settings
    from errands.training import run_training

    return run_training(training_settings(overrides))


def evaluate(*overrides: str) -> dict[str, Any]:
    """Score a run with `key=value` settings, as on the command line, and return the content of `metrics.json`."""
    from errands.evaluation import run_evaluation
    from errands.settings import evaluation_settings

    return run_evaluation(evaluation_settings(overrides))


def load(run: str | Path, *overrides: str) -> "Predictor | Performer":
    """A run's best checkpoint, ready to predict. Overrides such as "decoding.strategy=greedy" change how it decodes."""
    from errands.runs import RunFolder
    from errands.settings import prediction_settings

    config = prediction_settings(run, overrides)
    folder = RunFolder(Path(str(config.run_dir)))
    if config.data.name == "help":
        from errands.carrying_out import Performer

        return Performer(folder, config)
    from errands.prediction import Predictor

    return Predictor(folder, config)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'errands' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)
