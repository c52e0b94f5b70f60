"""The environment, policy and reward components that settings name, built in or a user's own."""

from typing import Any

from configs.schema import Config
from configs.validation import trusted
from envs.errors import InputError
from lightning_modules.policies import policy_class
from lightning_modules.policies.base import Policy
from rewards.components import COMPONENTS
from rewards.protocol import Component


def policy_of(config: Config) -> type[Policy]:
    if (plugin := trusted(config, "policy")) is None:
        return policy_class(config.policy)
    found = plugin.load()
    if not (isinstance(found, type) and issubclass(found, Policy)):
        raise InputError(f"{plugin} is not a policy. Derive it from errands.SimplePolicy or errands.Policy.")
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"The policy {plugin} lacks {', '.join(missing)}.")
    return found


def components_of(config: Config) -> dict[str, Component]:
    """Those that are not off."""
    components = {}
    for name in (name for name, setting in config.rewards.items() if setting.mode != "off"):
        plugin = trusted(config, f"rewards.{name}.source")
        components[name] = COMPONENTS[name] if plugin is None else as_component(plugin.load(), plugin)
    return components


def as_component(found: Any, name: object) -> Component:
    if isinstance(found, Component):
        return found
    if isinstance(found, type) or not callable(found):
        raise InputError(f"{name} is not a reward component, which is a function or an errands.Component.")
    return Component(found)
