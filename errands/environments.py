"""Opening the environment that settings name, and whether it has what a recipe needs."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from configs.schema import Config
from configs.validation import trusted
from envs.absent import NoEnvironment
from envs.commands import Grammar
from envs.errors import InputError
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.protocol import Capability, Environment, EnvironmentInfo
from envs.registry import open_environment
from rewards.protocol import Component


def environment_of(config: Config, root: Callable[[], Path]) -> Environment:
    """`root` gives the household's files, and is called only for the household."""
    if config.backend.name == "remote":
        return _remote(config, root)
    if config.env == "remote":
        raise InputError("This run's environment is a service. Give backend=remote backend.address=HOST:PORT.")
    if config.env == "none":
        return NoEnvironment(Grammar() if config.data.name == "files" else GRAMMAR)
    return open_environment(config.env, Path() if trusted(config, "env") else root())


def _remote(config: Config, root: Callable[[], Path]) -> Environment:
    """A service other than the household sets `env=remote`, so that the run is never scored in the household."""
    from envs.remote import connect

    backend = config.backend
    assert backend.address
    environment = connect(backend.address, backend.token_file, backend.ca_file, backend.patience)
    if config.env == "household" and environment.info.name != "household":
        config.env = "remote"
    elif config.env == "household" and environment.info.fingerprint != Household(root()).info.fingerprint:
        raise InputError(
            f"{backend.address} has other scenes, objects or rules than this data. Serve it with --root {root()}."
        )
    return environment


def require_capabilities(config: Config, info: EnvironmentInfo, components: Mapping[str, Component]) -> None:
    """Raise one `InputError` with every setting that would do without what the environment lacks."""
    if unmet := list(_unmet(config, info, components)):
        lacking = " or ".join(dict.fromkeys(what for what, _ in unmet))
        settings = " ".join(setting for _, setting in unmet)
        raise InputError(f"The environment '{info.name}' offers no {lacking}. To go on without, set: {settings}")


def _unmet(config: Config, info: EnvironmentInfo, components: Mapping[str, Component]) -> Iterator[tuple[str, str]]:
    if config.decoding.constraint != "none" and not info.judges:
        yield "verdicts", "decoding.constraint=none"
    elif config.decoding.constraint == "open" and Capability.OPEN_WORLD not in info.capabilities:
        yield "open world", "decoding.constraint=none"
    for name, component in components.items():
        if component.needs_environment and not info.judges:
            yield "verdicts", f"rewards.{name}.mode=off"
        elif component.needs_changes and Capability.CHANGES not in info.capabilities:
            yield "changes", f"rewards.{name}.mode=off"
