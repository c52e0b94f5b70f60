"""Environments by name."""

from pathlib import Path

from envs.errors import InputError, suggest
from envs.household import Household
from envs.plugins import Plugin, blaming
from envs.protocol import Environment, EnvironmentInfo

_METHODS = ("validate", "check", "close")


def open_environment(spec: str, root: Path) -> Environment:
    """`household`, with the scenes under `root`, or `file.py:name` for a class or function that makes one."""
    if spec == "household":
        return Household(root)
    if (plugin := Plugin.named(spec)) is None:
        raise InputError(f"There is no environment '{spec}'. {suggest(spec, ['household'])} Your own is file.py:name.")
    make = plugin.load()
    with blaming(f"Making the environment {plugin}", InputError):
        environment = make()
        info = getattr(environment, "info", None)
    if not isinstance(info, EnvironmentInfo) or not all(hasattr(environment, name) for name in _METHODS):
        raise InputError(f"{plugin} is not an environment. Derive it from errands.SteppedEnvironment.")
    return environment
