"""A failing command in its setting, and how a step inserted before it can name things."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from envs.commands import Command, Program
from envs.household.graph import Node
from envs.household.naming import UnknownObject, identity, label, resolve
from envs.household.state import State

Mention = tuple[str, str]
"""A name and an instance, as a command has them."""


def mentions(command: Command) -> list[Mention]:
    return list(zip(command.arguments, command.instances or "11", strict=False))


def command_on(action: str, mention: Mention) -> Command:
    name, instance = mention
    return Command(action, (name,), () if instance == "1" else (instance,))


@dataclass(frozen=True, slots=True)
class Gap:
    """The place just before `program[index]`. `s` is the state there, and x and y are that command's objects."""

    s: State
    program: Program
    index: int
    x: Node
    y: Node

    def objects(self, command: Command) -> list[Node]:
        """The objects of this command or of an earlier one."""
        return [self.s.mentions[label(*mention)] for mention in mentions(command)]

    def named(self) -> Iterator[Mention]:
        """What the program names: from the failing command backwards, then after it."""
        for command in self.program[self.index :: -1] + self.program[self.index + 1 :]:
            yield from mentions(command)

    def step(self, action: str, node: Node) -> list[Command]:
        """The action on the node, by the program's own name for it if it has one. Empty if no name reaches it."""
        for mention in self._names(node):
            if self._node(mention) is node:
                return [command_on(action, mention)]
        return []

    def _names(self, node: Node) -> Iterator[Mention]:
        s, taken = self.s, set(self.s.bindings)
        for mention in self.named():
            key = identity(s, *mention)
            taken.add(key)
            if node.class_name in (mention[0], key[0]):
                yield mention
        yield from (key for key, bound in s.bindings.items() if bound is node)
        number = next(number for number in count(1) if identity(s, node.class_name, str(number)) not in taken)
        yield node.class_name, str(number)
        if s.scene.complete:
            yield node.class_name, f"{number}.{node.id}"

    def _node(self, mention: Mention) -> Node | None:
        try:
            return self.s.mentions.get(label(*mention)) or resolve(self.s.fork(), *mention)
        except UnknownObject:
            return None
