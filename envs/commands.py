"""Commands, programs and how they are written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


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


@dataclass(frozen=True)
class Grammar:
    """Which commands an environment has. Plain data, so that a remote environment can send it."""

    arities: Mapping[str, int] | None = None
    """Each action as it is printed ("SwitchOn") and its number of arguments. None allows any command."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Other spellings of actions, in lower case."""
    object_names: bool = False
    """Arguments name objects: they are read in lower case with `_` for spaces, and printed with instance numbers."""

    def read(self, line: str) -> Command:
        """The command on a line. Never raises: a line that makes no sense gives a command that has a `problem`."""
        raise NotImplementedError

    def problem(self, command: Command) -> str | None:
        """Why the command is invalid in any world, or None if it is valid."""
        raise NotImplementedError

    def write(self, command: Command) -> str:
        """The line that `read` turns back into the command."""
        raise NotImplementedError
