"""Commands as triples of numbers."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from torch import Tensor

from envs.commands import Command

NOTHING = 1
"""The object of a command that has none. Object 0 ends the program, so that the end token's code is 0."""
SPECIAL = 2


class Parts(NamedTuple):
    first: Tensor
    action: Tensor
    second: Tensor


class Vocabulary:
    """Every action with every one or two objects."""

    def __init__(self, arities: Mapping[str, int], objects: Sequence[str]) -> None:
        self.arities = dict(arities)
        self.actions = list(arities)
        self.objects = list(objects)
        self.size = SPECIAL + len(objects)
        self._action_numbers = {action: number for number, action in enumerate(self.actions)}
        self._object_numbers = {name: number for number, name in enumerate(objects, start=SPECIAL)}
        self.code = cache(self._code)
        self.command = cache(self._command)

    def join(self, parts: Parts) -> Tensor:
        return (parts.first * len(self.actions) + parts.action) * self.size + parts.second

    def split(self, codes: Tensor) -> Parts:
        pairs = codes // self.size
        return Parts(pairs // len(self.actions), pairs % len(self.actions), codes % self.size)

    def _code(self, command: Command) -> int:
        if self.arities[command.action] != len(command.arguments):
            raise KeyError(command)
        first, second, *_ = *(self._object_numbers[name] for name in command.arguments), NOTHING, NOTHING
        return (first * len(self.actions) + self._action_numbers[command.action]) * self.size + second

    def _command(self, code: int) -> Command:
        pair, second = divmod(code, self.size)
        first, action = divmod(pair, len(self.actions))
        names = (self.objects[number - SPECIAL] for number in (first, second) if number >= SPECIAL)
        return Command(self.actions[action], tuple(names))
