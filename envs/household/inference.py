"""What commands say about their objects: whatever is switched on has a switch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from envs.commands import Command
from envs.household.conditions import KINDS, has_food, on_y
from envs.household.grammar import GRAMMAR
from envs.household.rules import RULES


def implied_properties(commands: Iterable[Command], known: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Each name in the valid commands, with the properties beyond its `known` ones that the rules ask of it."""
    uses = {
        (name, command.action, position)
        for command in commands
        if not GRAMMAR.problem(command)
        for position, name in enumerate(command.arguments)
    }
    implied: dict[str, list[str]] = {}
    for name, action, position in sorted(uses):
        added = implied.setdefault(name, [])
        for kinds in _wanted(action, position):
            if {name, *known.get(name, ()), *added}.isdisjoint(kinds):
                added.append(kinds[0])
    return implied


def _wanted(action: str, position: int) -> Iterator[tuple[str, ...]]:
    """For each condition on the kind of the action's object at this position, the kinds that meet it."""
    for condition, kinds in (KINDS | {has_food: ("EATABLE", "SURFACES", "RECIPIENT")}).items():
        if (on_y(condition) if position else condition) in RULES[action].conditions:
            yield kinds
