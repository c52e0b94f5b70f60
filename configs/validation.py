"""The rules that settings must keep, beyond their names and types."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from typing import Any

from configs.schema import COMPONENT_NAMES, HELP_POLICIES, Config
from envs.errors import InputError, suggest
from envs.plugins import Plugin

_UNUSED_BY_HELP = (
    *("data.", "text.", "rewards", "init_from", "predictions", "trainer.accelerator"),
    *("stages.supervised.epochs", "stages.irl.baseline", "decoding.strategy", "decoding.constraint"),
)


def flatten(node: Any, prefix: str = "") -> Iterator[tuple[str, Any, Field[Any]]]:
    """Each setting's dotted key, value and field."""
    for field in fields(node):
        key, value = prefix + field.name, getattr(node, field.name)
        if is_dataclass(value):
            yield from flatten(value, f"{key}.")
        elif isinstance(value, Mapping):
            for name, entry in value.items():
                yield from flatten(entry, f"{key}.{name}.")
        else:
            yield key, value, field


def settings(config: Config) -> dict[str, Any]:
    return {key: value for key, value, _ in flatten(config)}


def assign(config: Config, key: str, value: Any) -> None:
    *parents, name = key.split(".")
    node: Any = config
    for parent in parents:
        node = node[parent] if isinstance(node, Mapping) else getattr(node, parent)
    setattr(node, name, value)


def plugins(config: Config) -> dict[str, Plugin]:
    """The settings that name a user's code, by key."""
    named = ((key, Plugin.named(value)) for key, value, field in flatten(config) if field.metadata.get("plugin"))
    return {key: plugin for key, plugin in named if plugin}


def trusted(config: Config, key: str) -> Plugin | None:
    """The plug-in that a setting names, if any. This is the only way from settings to a user's code."""
    plugin = plugins(config).get(key)
    if plugin and not config.trust_code:
        raise InputError(f"This run needs code of its own: {key} is {plugin}. If you trust it, add trust_code=true.")
    return plugin


def validate(config: Config) -> None:
    """Raise one `InputError` that lists every problem."""
    problems = [
        f"{key}={value} {problem}"
        for key, value, field in flatten(config)
        if value is not None and (problem := _broken_rule(value, field.metadata))
    ]
    problems += _conflicts(config)
    if problems:
        raise InputError("\n".join(problems))


def _broken_rule(value: Any, rules: Mapping[str, Any]) -> str | None:
    if isinstance(value, float) and not math.isfinite(value):
        return "is not a finite number."
    if "choices" in rules and value not in rules["choices"] and not (rules.get("plugin") and Plugin.named(value)):
        forms = [*rules["choices"], *["file.py:name"] * rules.get("plugin", False)]
        hint = "" if ".py" in value else suggest(value, rules["choices"])
        return f"is not {'one of ' * (len(forms) > 1)}{', '.join(forms)}. {hint}".strip()
    if "least" in rules and value < rules["least"]:
        return f"must be at least {rules['least']}."
    if "above" in rules and value <= rules["above"]:
        return f"must be above {rules['above']}."
    if "below" in rules and value >= rules["below"]:
        return f"must be below {rules['below']}."
    return None


def _conflicts(config: Config) -> Iterator[str]:
    irl = config.stages.irl
    for name, reward in config.rewards.items():
        if name in COMPONENT_NAMES and reward.source:
            yield f"'{name}' is a built-in reward component. Give yours another name."
        if name not in COMPONENT_NAMES and not reward.source and reward.mode != "off":
            yield f"The reward component '{name}' needs its code: rewards.{name}=file.py:name."
    if (config.backend.name == "remote") != bool(config.backend.address):
        yield "backend=remote and backend.address=HOST:PORT go together."
    if config.backend.name == "remote" and config.env == "none":
        yield "env=none has no use for backend=remote."
    if irl.epochs and irl.baseline == "leave_one_out" and irl.samples < 2:
        yield "stages.irl.baseline=leave_one_out needs stages.irl.samples of at least 2."
    if irl.epochs and not any(reward.mode in ("learned", "fixed") for reward in config.rewards.values()):
        yield "The IRL stage needs a reward component that is learned or fixed. To skip it, set stages.irl.epochs=0."
    if config.policy in ("random", "retrieval") and config.stages.epochs and config.data.name != "help":
        experiment = "paper_random" if config.policy == "random" else "retrieval"
        yield f"policy={config.policy} has nothing to train. Use experiment={experiment}."
    yield from _help_conflicts(config)
    size = config.data.train_size
    if size not in (None, "all") and not (type(size) is int and size > 0):
        yield f"data.train_size={size} must be a whole number of at least 1, or all."
    if config.trainer.max_steps == 0:
        yield "trainer.max_steps=0 would train nothing. Use -1 for no limit."
    if config.trainer.max_time and not re.fullmatch(r"\d+(:\d+){3}", config.trainer.max_time):
        yield f"trainer.max_time={config.trainer.max_time} must have the form DD:HH:MM:SS."


def _help_conflicts(config: Config) -> Iterator[str]:
    if config.data.name != "help":
        if config.policy in HELP_POLICIES:
            yield f"policy={config.policy} follows help documents. Use experiment=help_docs."
        return
    if config.policy not in (*HELP_POLICIES, "random") or config.env == "household":
        yield "data=help needs experiment=help_docs, with policy=log_linear, label_search, reward_search or random."
        return
    if config.policy != "log_linear" and config.stages.irl.epochs:
        yield f"policy={config.policy} has nothing to train. Set stages.irl.epochs=0."
    fixed = {
        "stages.supervised.epochs": 0,
        "stages.irl.baseline": "leave_one_out",
        "decoding.strategy": "greedy",
        "decoding.constraint": "none",
        "trainer.accelerator": "cpu",
    }
    values = settings(config)
    fixed = settings(Config()) | fixed
    unused = (key for key in values if key.startswith(_UNUSED_BY_HELP) and key not in ("data.name", "data.train_size"))
    for key in unused:
        if values[key] != fixed.get(key) and (key, values[key]) != ("trainer.accelerator", "auto"):
            yield f"{key}={values[key]} does not apply to data=help."
