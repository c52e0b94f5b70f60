"""The shipped annotations: gold commands and positions in a text, but none of the text."""

from functools import cache
from pathlib import Path

import msgspec

FOLDER = Path(__file__).parent


class Cut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A menu path that the high-level set shortens to its goal."""

    sentence: int
    start: int
    """Where the path starts in the sentence."""
    goal: tuple[int, int]
    """Where the part that is kept starts and ends: the fewest last entries that no other menu has."""
    dialog: bool
    """Whether the goal is one entry, which opens a dialog."""
    hides: tuple[int, ...]
    """The sentence's commands that are no longer named."""


class Annotation(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    id: str
    world: str
    hash: str
    gold: dict[int, tuple[str, ...]]
    """Command lines by sentence. Other sentences have none."""
    unnamed: tuple[tuple[int, int], ...] = ()
    """The natural gaps, each as a sentence and a position among its commands."""
    cuts: tuple[Cut, ...] = ()

    @property
    def page(self) -> str:
        return self.id.partition("#")[0]

    @property
    def lines(self) -> tuple[str, ...]:
        return tuple(line for _, lines in sorted(self.gold.items()) for line in lines)


class Gold(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    libreoffice: str
    labels: str
    documents: tuple[Annotation, ...]


@cache
def load_gold() -> Gold:
    return msgspec.json.decode((FOLDER / "gold.json").read_bytes(), type=Gold)
