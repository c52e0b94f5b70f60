"""Finds nouns without a tagger, by looking for the names of objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from datamodules.text.models import Reading
from datamodules.text.words import joined

if TYPE_CHECKING:
    from spacy.tokens import Doc

_PLURAL_ENDINGS = (
    *((ending, f"{ending}es") for ending in ("s", "x", "z", "ch", "sh", "o")),
    ("", "s"),
    ("y", "ies"),
    ("f", "ves"),
    ("fe", "ves"),
    ("child", "children"),
    ("foot", "feet"),
    ("man", "men"),
    ("mouse", "mice"),
    ("tooth", "teeth"),
)


class CatalogueReader:
    """spaCy's English tokenizer. A description's nouns are the catalogue's names that it mentions."""

    fingerprint = "catalogue"

    def read(self, descriptions: Sequence[str], catalogue: Sequence[str]) -> list[Reading]:
        spellings, beginnings = _spellings(tuple(catalogue))
        sentences = ([token.lower_ for token in self._tokenizer(text)] for text in descriptions)
        return [Reading(words, list(_mentions(words, spellings, beginnings))) for words in sentences]

    @cached_property
    def _tokenizer(self) -> Callable[[str], "Doc"]:
        import spacy

        return spacy.blank("en").tokenizer


@lru_cache(maxsize=4)
def _spellings(catalogue: tuple[str, ...]) -> tuple[dict[str, str], set[str]]:
    """Each name by its singular and plural without spaces, and every beginning of those.

    `glasses` is a plural only if it is not a name itself.
    """
    names = {joined(name): name for name in sorted(catalogue, key=lambda name: (len(name), name))}
    plurals = {
        spelling.removesuffix(singular) + plural: name
        for spelling, name in names.items()
        for singular, plural in _PLURAL_ENDINGS
        if spelling.endswith(singular)
    }
    spellings = plurals | names
    return spellings, {spelling[:end] for spelling in spellings for end in range(1, len(spelling) + 1)}


def _mentions(words: Sequence[str], spellings: Mapping[str, str], beginnings: set[str]) -> Iterator[str]:
    """Names from left to right, taking the longest: "kitchen counter" does not also mention the kitchen."""
    parts = [part for word in words if (part := word.replace("-", "").replace("_", ""))]
    start = 0
    while start < len(parts):
        name, resume, spelling = None, start + 1, ""
        for end in range(start, len(parts)):
            spelling += parts[end]
            if spelling not in beginnings:
                break
            if spelling in spellings:
                name, resume = spellings[spelling], end + 1
        if name is not None:
            yield name
        start = resume
