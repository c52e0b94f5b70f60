"""What a cache asks of an environment."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from envs.cache import Detail
from envs.commands import Program
from envs.protocol import Question, World
from envs.remote import wire
from envs.remote.caching.store import inquiry_key


class Task(NamedTuple):
    """One program to judge."""

    world: World
    program: Program
    detail: Detail | None

    @property
    def question(self) -> Question:
        return Question(self.world, self.program[:-1], self.program[-1:], *(self.detail or ()))


@dataclass(eq=False, slots=True)
class Job:
    """A miss, which any number of learners may be waiting for. With an inquiry, the task only gives its world."""

    task: Task
    inquiry: wire.Inquiry | None = None
    waiters: int = 0
    alone: bool = False
    """A batch that held it went wrong, so it now goes by itself, and the fault is found."""
    done: asyncio.Event = field(default_factory=asyncio.Event)
    outcome: Any = None
    """The answer, or the error to raise."""

    @property
    def key(self) -> Hashable:
        return (self.task.world, inquiry_key(self.inquiry)) if self.inquiry else self.task
