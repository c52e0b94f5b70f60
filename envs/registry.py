"""Environments by name."""

from pathlib import Path

from envs.desktop import Desktop
from envs.desktop.worlds import EDITOR
from envs.errors import InputError, suggest
from envs.household import Household
from envs.plugins import Plugin, blaming
from envs.protocol import Environment, EnvironmentInfo

_BUILT_IN = ("household", "desktop", "desktop-editor")
_METHODS = ("validate", "check", "close")


def open_environment(spec: str, root: Path) -> Environment:
    """A built-in's name (`household` has its scenes under `root`), or `file.py:name` for what makes one."""
    if spec == "household":
        return Household(root)
    if spec == "desktop":
        return Desktop()
    if spec == "desktop-editor":
        return Desktop(EDITOR)
    if (plugin := Plugin.named(spec)) is None:
        raise InputError(f"There is no environment '{spec}'. {suggest(spec, _BUILT_IN)} Your own is file.py:name.")
    make = plugin.load()
    with blaming(f"Making the environment {plugin}", InputError):
        environment = make()
        info = getattr(environment, "info", None)
    if not isinstance(info, EnvironmentInfo) or not all(hasattr(environment, name) for name in _METHODS):
        raise InputError(f"{plugin} is not an environment. Derive it from errands.SteppedEnvironment.")
    return environment
