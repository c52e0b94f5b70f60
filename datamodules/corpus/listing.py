"""Programs as people and language models list them: a command on each line or several on one, perhaps numbered."""

import re
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from envs.errors import InputError
from envs.household.reading import split_lines, unfenced

_PUNCTUATION = r"[\s,;|.*`\u2022\u2192]|->?|\\n"
_PERSON = r"<\s*char\d+\s*>\s*"
_NEXT_COMMAND = re.compile(
    rf"(?:{_PUNCTUATION}|(?:step\s*)?\d+[.):])*+"
    rf"((?:{_PERSON})?\[[^\]]*+\](?:\s*+(?!{_PERSON}\[)<(?:[^>]|>>)*+>(?:\s*+\([^)]*+\))?)*+)",
    re.IGNORECASE,
)
_END = re.compile(rf"(?:{_PUNCTUATION})*+")


def program_lines(program: Any, place: str) -> list[str]:
    """The items of a list, or the lines of a text. Some may be blank."""
    if isinstance(program, str):
        return unfenced(split_lines(program)) if "```" in program else split_lines(program)
    if not isinstance(program, list) or not set(map(type, program)) <= {str}:
        raise InputError(f"{place}: 'program' must be text, or a list of strings with a command in each")
    return program


@lru_cache(maxsize=1 << 16)
def split_commands(line: str) -> tuple[str, ...]:
    """The commands on a line, without the numbers and punctuation around them. A line with other text stays whole."""
    line = normalize("NFC", line).strip()
    commands, position = [], 0
    while match := _NEXT_COMMAND.match(line, position):
        commands.append(match[1])
        position = match.end()
    if commands and _END.fullmatch(line, position):
        return tuple(commands)
    return (line,) if line else ()
