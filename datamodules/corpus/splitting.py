"""Keeping a description on one side of a split."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

from datamodules.corpus.rows import Row

_SPACES_AND_PUNCTUATION = re.compile(r"[\x00-/:-@\[-`{-\xbf\u02bc\u2000-\u206f\u3000-\u3003\ufeff]+")


def wording(description: str) -> str:
    """What descriptions share if they differ only in case, spaces and punctuation."""
    return _SPACES_AND_PUNCTUATION.sub("", normalize("NFKC", description).casefold())


def hold_out(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """The rows that stay, and about `share` of those with programs: none if that would leave no others.

    A description goes with all its rows, and stays if one of them has no program. Descriptions are drawn in the order
    of a seeded hash, so that the result depends neither on the order of the rows nor on a library's version.
    """
    wordings = [wording(row.description) for row in rows]
    sizes = Counter(text for text, row in zip(wordings, rows, strict=True) if row.program)
    bound = {text for text, row in zip(wordings, rows, strict=True) if not row.program}
    free = sorted(sizes.keys() - bound, key=lambda text: hashlib.sha256(f"{seed} {text}".encode()).digest())
    room, held = min(round(share * sizes.total()), sizes.total() - 1), set()
    for text in free:
        if sizes[text] <= room:
            room -= sizes[text]
            held.add(text)
    if not held and free and len(sizes) > 1:
        held.add(min(free, key=sizes.__getitem__))
    sides: tuple[list[Row], list[Row]] = [], []
    for text, row in zip(wordings, rows, strict=True):
        sides[text in held].append(row)
    return sides


def overlap(rows: Sequence[Row], others: Sequence[Row]) -> list[tuple[Row, Row]]:
    """Each of `rows` whose description is also among `others`, with the first of those that has it."""
    first = {wording(other.description): other for other in reversed(others)}
    return [(row, first[text]) for row in rows if (text := wording(row.description)) in first]
