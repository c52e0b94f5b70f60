"""One task of a corpus."""

from dataclasses import dataclass

from envs.commands import Program
from envs.protocol import World


@dataclass(frozen=True, slots=True)
class Example:
    """A description, with the expert's program and the world that it runs in where they are known."""

    id: str
    description: str
    program: Program | None = None
    world: World | None = None
    activity: str | None = None
    """A title for grouping results. Policies never see it."""
