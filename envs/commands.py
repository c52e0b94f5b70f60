"""Commands, programs and how they are written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from envs.errors import suggest


class Command(NamedTuple):
    """An action and its arguments.

    `action` is in lower case. `instances` tells apart objects of one name, as written in the parentheses ("2", or
    "2.1004" for instance 2 at node 1004). It is empty when every instance is 1, so equal commands compare equal.
    """

    action: str
    arguments: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()

    def bare(self) -> "Command":
        """The command without instance numbers, as policies emit it and metrics compare it."""
        return Command(self.action, self.arguments) if self.instances else self


Program = tuple[Command, ...]

UNREADABLE = ""
"""The action of a line that is not a command at all. Its one argument is the line."""

_ACTION = re.compile(r"(?:<\s*char\d+\s*>\s*)?\[\s*([\w.-]+)\s*\]\s*", re.IGNORECASE)
_ARGUMENT = re.compile(r"<((?:[^>]|>>)*+)>\s*(?:\(\s*([0-9]{1,9})(?:\.([0-9]{1,9}))?\s*\)\s*)?")


def object_name(text: str) -> str:
    """A name in the form that commands hold it: "Coffee table" becomes "coffee_table"."""
    return "_".join(text.lower().split())


@lru_cache(maxsize=1 << 16)
def _parse(line: str, object_names: bool) -> Command:
    line = line.strip()
    unreadable = Command(UNREADABLE, (line,))
    if not (match := _ACTION.match(line)):
        return unreadable
    action, arguments, instances = match[1].lower(), [], []
    while match.end() < len(line):
        if not (match := _ARGUMENT.match(line, match.end())):
            return unreadable
        text, number, node = match.groups()
        if object_names and (not text.strip() or "<" in text or ">" in text):
            return unreadable
        arguments.append(object_name(text) if object_names else text.replace(">>", ">"))
        instances.append(f"{int(number)}.{int(node)}" if node else str(int(number or 1)))
    return Command(action, tuple(arguments), tuple(instances) if set(instances) - {"1"} else ())


@dataclass(frozen=True)
class Grammar:
    """Which commands an environment has. Plain data, so that a remote environment can send it.

    A line is `[Action] <argument> (instance) <argument> (instance) ...`. Instances are optional, and a `>` inside a
    free-text argument is doubled.
    """

    arities: Mapping[str, int] | None = None
    """Each action as it is printed ("SwitchOn") and its number of arguments. None allows any command."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Other spellings of actions, in lower case."""
    object_names: bool = False
    """Arguments name objects: they are read in lower case with `_` for spaces, and printed with instance numbers."""

    @cached_property
    def _printed(self) -> dict[str, str]:
        return {action.lower(): action for action in self.arities or ()}

    def read(self, line: str) -> Command:
        """The command on a line. Never raises: a line that makes no sense gives a command that has a `problem`."""
        command = _parse(line, self.object_names)
        action = self.synonyms.get(command.action)
        return command._replace(action=action.lower()) if action else command

    def problem(self, command: Command) -> str | None:
        """Why the command is invalid in any world, or None if it is valid."""
        if command.action == UNREADABLE:
            form = "[Action] <object> (1)" if self.object_names else "[Action] <argument>"
            return f"cannot read {self.write(command)!r}: a command has the form {form}"
        if self.arities is None:
            return None
        if (action := self._printed.get(command.action)) is None:
            return f"unknown action '{command.action}'. {suggest(command.action.title(), self.arities)}".strip()
        if (arity := self.arities[action]) != len(command.arguments):
            noun = "object" if self.object_names else "argument"
            return f"{action} takes {arity} {noun}{'' if arity == 1 else 's'}, not {len(command.arguments)}"
        return None

    def write(self, command: Command) -> str:
        """The line that `read` turns back into the command."""
        if command.action == UNREADABLE:
            return " ".join(command.arguments)
        parts = [f"[{self._printed.get(command.action, command.action)}]"]
        for position, argument in enumerate(command.arguments):
            parts.append(f"<{argument.replace('>', '>>')}>")
            if command.instances or self.object_names:
                parts.append(f"({command.instances[position] if command.instances else 1})")
        return " ".join(parts)
