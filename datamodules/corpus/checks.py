"""From a row to an example, with the checks that it passes whatever file it came from."""

import re
from typing import Any

from datamodules.corpus.listing import program_lines, split_commands
from datamodules.corpus.rows import Row
from envs.commands import Command, Grammar, Program
from envs.errors import InputError
from envs.example import Example
from envs.limits import MAX_DESCRIPTION_WORDS, MAX_PROGRAM_COMMANDS
from envs.protocol import Environment, World

_COMMAND = re.compile(r"\[\w+\]\s*<[^<>]+>|\A\[\w+\]\Z")


class Checks:
    """Remembers the commands and worlds that have passed, since a corpus repeats them. `where` starts each message.

    Commands are read by `grammar`, or else by the environment's. Unless `strict`, invalid ones are kept.
    """

    def __init__(self, environment: Environment | None, grammar: Grammar | None = None, strict: bool = True) -> None:
        self._environment = environment
        self._grammar = grammar or (Grammar() if environment is None else environment.info.grammar)
        self._strict = strict
        self._lines: dict[str, Program] = {}
        self._worlds: dict[str, World] = {}

    def example(self, row: Row, programs: bool = True) -> Example:
        if row.program is None and (command := _COMMAND.search(row.description)):
            raise InputError(
                f"{row.place}: the row has no program, and its description holds the command {command[0]!r:.80}. "
                "Check its separators, and put double quotes around a program of several lines."
            )
        return Example(
            id=row.id,
            description=self.description(row.description, row.place),
            program=self.program(row) if programs and row.program is not None else None,
            world=None if row.world is None else self.world(row.world, row.world_place or row.place),
            activity=row.activity,
        )

    def description(self, text: str, where: str) -> str:
        if not text.strip():
            raise InputError(f"{where}: the description is missing or empty")
        if len(text) > MAX_DESCRIPTION_WORDS:
            words = sum(-(-len(word) // 100) for word in text.split())  # a longer word is read as several
            if words > MAX_DESCRIPTION_WORDS:
                raise InputError(
                    f"{where}: the description has {words:,} words; the limit is {MAX_DESCRIPTION_WORDS:,}"
                )
        return text.strip()

    def program(self, row: Row) -> Program:
        commands: list[Command] = []
        lines = program_lines(row.program, row.place)
        _require_short(len(lines) - lines.count(""), row.place)
        for line in lines:
            if line not in self._lines:
                texts = split_commands(line)
                _require_short(len(texts), row.place)
                read = tuple(map(self._grammar.read, texts))
                for step, command in enumerate(read if self._strict else (), len(commands) + 1):
                    if problem := self._grammar.problem(command):
                        raise InputError(f"{row.command_place(step)}: {problem:.500}")
                self._lines[line] = read
            commands += self._lines[line]
        _require_short(len(commands), row.place)
        return tuple(commands)

    def world(self, value: Any, where: str) -> World:
        world = World.of(value)
        if self._environment is not None and world.key not in self._worlds:
            try:
                self._environment.validate(world)
            except InputError as error:
                raise InputError(f"{where}: {error}") from error
        return self._worlds.setdefault(world.key, world)


def _require_short(commands: int, where: str) -> None:
    if commands > MAX_PROGRAM_COMMANDS:
        raise InputError(f"{where}: the program has {commands:,} commands; the limit is {MAX_PROGRAM_COMMANDS:,}")
