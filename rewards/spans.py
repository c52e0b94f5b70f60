"""Which words of a sentence could be the label of an object on the screen."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

_TOKEN = re.compile(r"\w+(?:[-/.']\w+)*|\S")
_LONGEST = 9
_SIMILAR = 0.88
_VALUE = re.compile(r'"([^"]+)"|(?<![\w+])(\d+(?:\.\d+)?)(?!\w)')


class Span(NamedTuple):
    """Tokens `start` to `stop` of a sentence."""

    start: int
    stop: int
    text: str
    before: str
    """The token before it in lower case, passing over "the". Empty at the start of the sentence."""
    after: str
    capital: bool
    """It begins with a capital letter that the start of the sentence does not explain."""
    whole: bool
    """No capitalised word adjoins it, so it is not just a part of a longer name."""

    @property
    def mask(self) -> int:
        """Its tokens, as bits."""
        return (1 << self.stop) - (1 << self.start)


class Match(NamedTuple):
    span: Span
    similarity: float
    """1 if the words equal the label's, whatever their case."""


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


@lru_cache(maxsize=1 << 12)
def spans(sentence: str) -> dict[Span, str]:
    """Every run of tokens from a word to a word, with its `words`. None crosses the dash of a menu path."""
    found = list(_TOKEN.finditer(sentence))
    tokens = [token[0] for token in found]
    capitals = [index > 0 and token[0].isupper() for index, token in enumerate(tokens)] + [False]
    runs = {}
    for start in (index for index, token in enumerate(tokens) if token[0].isalnum()):
        before = next((token.lower() for token in reversed(tokens[:start]) if token.lower() != "the"), "")
        for stop in range(start + 1, min(start + _LONGEST, len(tokens)) + 1):
            if tokens[stop - 1] == "-":
                break
            if tokens[stop - 1][0].isalnum():
                text, after = sentence[found[start].start() : found[stop - 1].end()], "".join(tokens[stop : stop + 1])
                whole = not (capitals[start - 1] or capitals[stop])
                runs[Span(start, stop, text, before, after.lower(), capitals[start], whole)] = words(text)
    return runs


@lru_cache(maxsize=1 << 19)
def matches(sentence: str, label: str) -> tuple[Match, ...]:
    """The spans that resemble the label, or are a name with which it begins. Of two that overlap, the closer one."""
    wanted, runs = words(label), spans(sentence)
    close = process.extract(wanted, runs, scorer=Indel.normalized_similarity, score_cutoff=_SIMILAR, limit=None)
    found = [Match(span, similarity) for _, similarity, span in close]
    found += [
        Match(span, Indel.normalized_similarity(text, wanted))
        for span, text in _names(sentence)
        if wanted.startswith(f"{text} ")
    ]
    kept: list[Match] = []
    for match in found:
        if not any(match.span.mask & other.span.mask for other in kept):
            kept.append(match)
    return tuple(kept)


@lru_cache(maxsize=1 << 12)
def values(sentence: str) -> tuple[Span, ...]:
    """What could be typed: quoted text and numbers."""
    texts = {quoted or number for quoted, number in _VALUE.findall(sentence)}
    return tuple(span for span in spans(sentence) if span.text in texts)


@lru_cache(maxsize=1 << 12)
def _names(sentence: str) -> list[tuple[Span, str]]:
    return [(span, text) for span, text in reversed(spans(sentence).items()) if span.capital and span.whole]
