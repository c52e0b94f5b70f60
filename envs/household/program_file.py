"""Program text files: a title, a description, then one command per line."""

from pathlib import Path
from typing import NamedTuple

from envs.commands import UNREADABLE
from envs.errors import InputError
from envs.household.grammar import GRAMMAR
from envs.household.reading import decode_lines, read_bytes
from envs.limits import MAX_PROGRAM_COMMANDS


class ProgramFile(NamedTuple):
    """The title and the description are empty where the file leaves them out."""

    title: str
    description: str
    lines: list[tuple[int, str]]
    """The line number, from 1, and the text of each command. Invalid commands are kept."""


def read_program_file(path: Path) -> ProgramFile:
    return split_program_file(decode_lines(read_bytes(path), path), path)


def split_program_file(lines: list[str], source: object) -> ProgramFile:
    """Every line with text after the header is a command."""
    header = lines[: _header_length(lines)]
    commands = [(number, line) for number, line in enumerate(lines, 1) if line and number > len(header)]
    if len(commands) > MAX_PROGRAM_COMMANDS:
        raise InputError(f"{source}: {len(commands):,} commands; the limit is {MAX_PROGRAM_COMMANDS:,}")
    title, description, *_ = *header, "", ""
    return ProgramFile(title, description, commands)


def _header_length(lines: list[str]) -> int:
    """Two lines, unless the commands plainly start sooner."""
    first, second, *_ = *lines[:2], "", ""
    if _is_command(first) or (first.startswith("[") and second.startswith("[")):
        return 0
    return 1 if _is_command(second) else 2


def _is_command(line: str) -> bool:
    """Whether the whole line is a command, rather than prose with brackets in it such as "[Draft]"."""
    command = GRAMMAR.read(line)
    return command.action != UNREADABLE and (bool(command.arguments) or GRAMMAR.problem(command) is None)
