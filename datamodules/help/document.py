"""A help procedure as a learner gets it, with the commands that score it."""

from dataclasses import dataclass

from envs.commands import Program
from envs.protocol import World


@dataclass(frozen=True, slots=True)
class Document:
    """Policies and rewards may read `sentences` and `world`. The rest is for scoring."""

    id: str
    """The page and the procedure's place on it, such as `swriter/guide/page_break.html#3`."""
    page: str
    world: World
    sentences: tuple[str, ...]
    gold: tuple[Program, ...]
    """The commands of each sentence, which may be none. Model-labelled."""
    unnamed: tuple[tuple[bool, ...], ...]
    """Shaped like `gold`: whether the text leaves that command out."""
    natural_gap: bool
    """Whether the procedure leaves a command out as the help's authors wrote it."""

    @property
    def program(self) -> Program:
        return tuple(command for commands in self.gold for command in commands)
