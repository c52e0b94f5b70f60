"""A stepped environment that shows what reached it, and misbehaves on request."""

import itertools
import threading

from envs.commands import Command, Grammar
from envs.errors import InputError
from envs.protocol import World
from envs.stepping import SteppedEnvironment

WORLD = World.of("shelf")


def puts(names):
    """A command for each letter."""
    return tuple(Command("put", (name,)) for name in names)


def ask(environment, names, world=WORLD, **details):
    """The verdict on `puts(names)`."""
    *prefix, last = puts(names)
    return environment.check(world, tuple(prefix), [last], **details)[0]


class Shelf(SteppedEnvironment):
    """Each thing can be put on it once. Putting `*` waits until `gate` is open."""

    grammar = Grammar({"Put": 1})
    catalogue = tuple("abcdefgh")
    fingerprint = "shelf 1"

    def __init__(self):
        self.log = []
        self.gate, self.waiting = threading.Event(), threading.Event()
        self.broken = False
        self.noise = itertools.repeat("")

    @property
    def steps(self):
        """What it has done, with `|` for a reset."""
        return "".join(self.log)

    def reset(self, world):
        if world == "nowhere":
            raise InputError("there is no such place")
        self.log.append("|")
        self.things = []

    def execute(self, command):
        if self.broken:
            raise RuntimeError("the shelf fell down")
        (name,) = command.arguments
        self.log.append(name)
        if name == "*":
            self.waiting.set()
            assert self.gate.wait(60)
        if name in self.things:
            return f"{name} is already there"
        self.things.append(name)

    def observe(self):
        return "".join(self.things) + next(self.noise)
