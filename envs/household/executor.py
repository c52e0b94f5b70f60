"""Running commands by the table of rules."""

from collections.abc import Iterable
from functools import lru_cache

from envs.commands import Command
from envs.household.grammar import GRAMMAR
from envs.household.naming import UnknownObject, label, resolve
from envs.household.rules import RULES
from envs.household.state import State

_SIGNATURES = {action.lower(): (arity, RULES[action.lower()]) for action, arity in (GRAMMAR.arities or {}).items()}
_problem = lru_cache(maxsize=4096)(GRAMMAR.problem)


def execute(s: State, commands: Iterable[Command], start: int = 0) -> tuple[int, str] | None:
    """Run commands, numbered from `start`, in place. If one fails, give its number and the reason.

    A failed command may have named objects or assumed states on its way, so the state is then of no further use.
    """
    for index, command in enumerate(commands, start):
        if reason := step(s, command):
            return index, reason
    return None


def step(s: State, command: Command) -> str | None:
    """Run one command in place, or give the reason why it cannot run."""
    action, names, instances = command
    arity, rule = _SIGNATURES.get(action, (0, None))
    if rule is None or arity != len(names):
        return _problem(command) or f"actions are held in lower case, not as '{action}'"
    try:
        if not names:
            x = y = s.me
        elif instances:
            x, y = resolve(s, names[0], instances[0]), resolve(s, names[-1], instances[-1])
        else:
            x = s.mentions.get(names[0]) or resolve(s, names[0])
            y = x if arity == 1 else s.mentions.get(names[1]) or resolve(s, names[1])
    except UnknownObject as unknown:
        return str(unknown)

    if rule.needs_known and names and not (s.known & x.bit and s.known & y.bit):
        return _explain(f"the {'{y}' if s.known & x.bit else '{x}'} has not been found: find it first", command)
    while True:
        for condition in rule.conditions:
            if reason := condition(s, x, y):
                break
        else:
            rule.effect(s, x, y)
            return None
        if rule.otherwise is None:
            return _explain(reason, command)
        rule = rule.otherwise


@lru_cache(maxsize=16_384)
def _explain(reason: str, command: Command) -> str:
    for slot, name, instance in zip(("{x}", "{y}"), command.arguments, command.instances or "11", strict=False):
        reason = reason.replace(slot, label(name, instance))
    return reason
