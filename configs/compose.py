"""From command-line overrides to checked settings, through Hydra."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from configs.schema import Config, RewardConfig
from configs.validation import assign, plugins, settings, validate
from envs.errors import InputError, suggest

_FOLDER = Path(__file__).parent
_GROUPS = ("experiment", "data", "text", "backend")
_PATHS = (
    *("run_dir", "out", "init_from", "rewards_from", "predictions", "backend.token_file", "backend.ca_file"),
    *(f"data.{name}" for name in ("root", "splits", "train", "val", "test")),
)
_TEXTS = (
    *_PATHS,
    *("env", "policy", "backend.address", "data.scene", "text.model", "logger.wandb.name", "logger.wandb.project"),
)
_OWN_REWARD = re.compile(r"\+*rewards\.([^.=]*)(?:\.source)?=(.*)", re.DOTALL)
_WITHOUT_ENVIRONMENT = (
    "decoding.constraint=none",
    "rewards.executability.mode=off",
    "rewards.task_completion.mode=off",
)
_INSTEAD = {"trainer.max_epochs": "Epoch limits are per stage: stages.supervised.epochs and stages.irl.epochs."}


def options(group: str) -> list[str]:
    """The values that `experiment=`, `data=`, `text=` or `backend=` can take."""
    return sorted(path.stem for path in (_FOLDER / group).glob("*.yaml"))


def compose(overrides: Sequence[str], saved: Config | None = None) -> Config:
    """The settings that `overrides` give, on top of a run's `saved` settings or else of `experiment=default`."""
    start = Config() if saved is None else deepcopy(saved)
    overrides = [_adding_reward(override, start) for override in overrides]
    checked = [_checked(override, start) for override in overrides]
    if [start.env, *(_parse(text).value() for text in checked if text.startswith("env="))][-1] == "none":
        checked[:0] = _WITHOUT_ENVIRONMENT
    if saved is None and not any(override.startswith("experiment=") for override in checked):
        checked.insert(0, "experiment=default")
    base = OmegaConf.merge(OmegaConf.structured(Config), _literal(asdict(start)))
    ConfigStore.instance().store("base", base)
    try:
        with hydra.initialize_config_dir(str(_FOLDER), version_base="1.3"):
            config = OmegaConf.to_object(hydra.compose("config", checked))
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        raise InputError(f"{f'{key}: ' if key else ''}{str(cause).splitlines()[0]}") from error
    assert isinstance(config, Config)
    validate(config)
    values = settings(config)
    local_model = ["text.model"] if config.text.model and Path(config.text.model).expanduser().exists() else []
    for key in (*_PATHS, *local_model):
        if values[key]:
            assign(config, key, str(Path(values[key]).expanduser().absolute()))
    for key, plugin in plugins(config).items():
        assign(config, key, str(plugin))
    return config


def expand(overrides: Sequence[str]) -> list[list[str]]:
    """The jobs of a sweep: one list of overrides for each combination of comma-separated values."""
    axes = []
    for text in overrides:
        override = _parse(_quoted(text))
        if override.is_sweep_override() and not override.is_discrete_sweep():
            raise InputError(f"{text}: a sweep needs a list of values, such as seed=1,2,3.")
        values = override.sweep_string_iterator() if override.is_sweep_override() else ()
        axes.append([f"{override.key_or_group}={value}" for value in values] or [text])
    return [list(job) for job in product(*axes)]


def _adding_reward(text: str, config: Config) -> str:
    """`rewards.NAME=file.py:name` makes room for a component of that name, and is short for its `source`."""
    if not (match := _OWN_REWARD.fullmatch(text)):
        return text
    if not (match[1].isascii() and match[1].isidentifier()):
        raise InputError(f"'{match[1]}' cannot name a reward component. Use letters, digits and _.")
    config.rewards.setdefault(match[1], RewardConfig())
    return f"rewards.{match[1]}.source={match[2]}"


def _checked(text: str, config: Config) -> str:
    """The override as Hydra should get it. Hydra itself would accept `+sed=3`, and never use it."""
    key, equals, value = text.lstrip("+").partition("=")
    if not equals:
        raise InputError(f"'{text}' is not a setting. Settings have the form key=value.")
    known = [*_GROUPS, *settings(config)]
    if key not in known:
        hint = _INSTEAD.get(key) or suggest(key, known)
        if (reward := re.match(r"rewards\.(\w+)", key)) and reward[1] not in config.rewards:
            hint += f" A component of your own needs {reward[0]}=file.py:name."
        raise InputError(f"There is no setting '{key}'. {hint}")
    text = _quoted(f"{key}={value}")
    if _parse(text).is_sweep_override():
        raise InputError(f"{text} gives several values. To train once with each, add -m.")
    if key in _GROUPS and value not in options(key):
        raise InputError(f"{text} is not one of {', '.join(options(key))}. {suggest(value, options(key))}")
    return text


def _quoted(text: str) -> str:
    """Paths and names mean what they say, though Hydra's grammar gives `,`, `(` or `é` other meanings or none."""
    key, _, value = text.partition("=")
    if key in ("env", "policy") and re.fullmatch(r"\w+(,\w+)+", value):  # a sweep over built-ins
        return text
    if not (key in _TEXTS or _OWN_REWARD.fullmatch(text)) or value == "null" or re.fullmatch(r"'.*'|\".*\"", value):
        return text
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def _parse(text: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        raise InputError(f"Cannot read the setting {text}: {str(error).splitlines()[0]}") from error


def _literal(value: Any) -> Any:
    """Escape `${...}`, so that saved text is never resolved."""
    if isinstance(value, dict):
        return {key: _literal(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_literal(entry) for entry in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
