"""The checks that an example passes, whatever file it came from. `where` starts each message."""

from typing import Any

from envs.commands import Command, Grammar
from envs.errors import InputError
from envs.limits import MAX_DESCRIPTION_WORDS
from envs.protocol import Environment, World


class Checks:
    """Remembers the commands and worlds that have passed, since a corpus repeats them."""

    def __init__(self, environment: Environment | None) -> None:
        self._environment = environment
        self._grammar = Grammar() if environment is None else environment.info.grammar
        self._commands: dict[str, Command] = {}
        self._worlds: dict[str, World] = {}

    def description(self, text: str, where: str) -> str:
        words = sum(-(-len(word) // 100) for word in text.split())  # a longer word is read as several
        if not words:
            raise InputError(f"{where}: the description is empty")
        if words > MAX_DESCRIPTION_WORDS:
            raise InputError(f"{where}: the description has {words:,} words; the limit is {MAX_DESCRIPTION_WORDS:,}")
        return text.strip()

    def command(self, line: str, where: str) -> Command:
        if line not in self._commands:
            command = self._grammar.read(line)
            if problem := self._grammar.problem(command):
                raise InputError(f"{where}: {problem}")
            self._commands[line] = command
        return self._commands[line]

    def world(self, value: Any, where: str) -> World:
        world = World.of(value)
        if self._environment is not None and world.key not in self._worlds:
            try:
                self._environment.validate(world)
            except InputError as error:
                raise InputError(f"{where}: {error}") from error
        return self._worlds.setdefault(world.key, world)
