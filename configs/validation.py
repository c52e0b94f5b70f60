"""The rules that settings must keep, beyond their names and types."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from typing import Any

from configs.schema import COMPONENT_NAMES, Config
from envs.errors import InputError, suggest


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
    if "choices" in rules and value not in rules["choices"]:
        return f"is not one of {', '.join(rules['choices'])}. {suggest(value, rules['choices'])}"
    if "least" in rules and value < rules["least"]:
        return f"must be at least {rules['least']}."
    if "above" in rules and value <= rules["above"]:
        return f"must be above {rules['above']}."
    if "below" in rules and value >= rules["below"]:
        return f"must be below {rules['below']}."
    return None


def _conflicts(config: Config) -> Iterator[str]:
    irl = config.stages.irl
    for name in config.rewards.keys() - set(COMPONENT_NAMES):
        yield f"There is no reward component '{name}'. {suggest(name, COMPONENT_NAMES)}"
    if irl.epochs and irl.baseline == "leave_one_out" and irl.samples < 2:
        yield "stages.irl.baseline=leave_one_out needs stages.irl.samples of at least 2."
    if irl.epochs and not any(reward.mode in ("learned", "fixed") for reward in config.rewards.values()):
        yield "The IRL stage needs a reward component that is learned or fixed. To skip it, set stages.irl.epochs=0."
    if config.policy in ("random", "retrieval") and config.stages.epochs:
        experiment = "paper_random" if config.policy == "random" else "retrieval"
        yield f"policy={config.policy} has nothing to train. Use experiment={experiment}."
    size = config.data.train_size
    if size not in (None, "all") and not (type(size) is int and size > 0):
        yield f"data.train_size={size} must be a whole number of at least 1, or all."
    if config.trainer.max_steps == 0:
        yield "trainer.max_steps=0 would train nothing. Use -1 for no limit."
    if config.trainer.max_time and not re.fullmatch(r"\d+(:\d+){3}", config.trainer.max_time):
        yield f"trainer.max_time={config.trainer.max_time} must have the form DD:HH:MM:SS."
