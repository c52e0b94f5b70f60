"""The two halves of a text source. Making one is cheap: its model loads at first use."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


class Reading(NamedTuple):
    """One description, in lower case."""

    words: list[str]
    nouns: list[str]


class Reader(Protocol):
    """Splits descriptions into words and finds their nouns."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever a reading might."""

    def read(self, descriptions: Sequence[str], catalogue: Sequence[str]) -> list[Reading]: ...


class WordVectors(Protocol):
    """Gives each word a vector that does not depend on its context."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever a vector might."""

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """float32 [len(words), dim], with zeros for unknown words."""
