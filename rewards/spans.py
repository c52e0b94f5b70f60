"""Which words of a sentence could be the label of an object on the screen, or text to type."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

_TOKEN = re.compile(r"\w+(?:[-/.']\w+)*|[^\s\"\u201c\u201d]")
_LONGEST = 10
_SIMILAR = 0.88
_PARTLY = 0.55
_TYPED = re.compile(r'\b(?:[Tt]ype|[Ee]nter) (?:"([^"]+)"|([A-Z0-9].*?)) (?:in|into|as) ')
_ASIDE = re.compile(
    r"^(?:The|This|These|An?|If|You|Your|It|Now|All|Each|Any)\b.*"  # it describes, or sets a condition
    r"|\([^)]*\)"
    r"|(?:, or|\byou (?:can|may)|\bfor example)\b.*"
    r"|\b(?:[Tt]o (?!the\b)[a-z]+|until) (?:(?! and | - |, ).)*"  # a purpose
    r"|\b[A-Z]\w*\W? or \W?[A-Z]\w*\W?\.$"  # a free choice
)


class Span(NamedTuple):
    """Characters `start` to `stop` of a sentence."""

    start: int
    stop: int
    text: str
    before: str = ""
    """The token before it in lower case, passing over "the" and quotes."""
    after: str = ""
    whole: bool = True
    """No capitalised word adjoins it, so it is not just a part of a longer name."""
    aside: bool = False
    """It begins in a part of the sentence that gives no order."""

    @property
    def mask(self) -> int:
        """Its characters, as bits."""
        return (1 << self.stop) - (1 << self.start)


class Match(NamedTuple):
    span: Span
    similarity: float
    """1 if the words equal the label's, whatever their case."""


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


@lru_cache(maxsize=1 << 12)
def spans(sentence: str) -> dict[Span, str]:
    """The `words` of every run that begins with a capital, the sentence's first aside, and crosses no menu dash."""
    found, asides = list(_TOKEN.finditer(sentence)), [aside.span() for aside in _ASIDE.finditer(sentence)]
    tokens = [token[0] for token in found]
    capitals = [index > 0 and token[0].isupper() for index, token in enumerate(tokens)] + [False]
    runs = {}
    for first in (index for index, capital in enumerate(capitals) if capital):
        before = next((token.lower() for token in reversed(tokens[:first]) if token.lower() != "the"), "")
        start = found[first].start()
        aside = any(begin <= start < end for begin, end in asides)
        for last in range(first, min(first + _LONGEST, len(tokens))):
            if tokens[last] == "-":
                break
            if tokens[last][0].isalnum():
                text, after = sentence[start : found[last].end()], "".join(tokens[last + 1 : last + 2]).lower()
                whole = not (capitals[first - 1] or capitals[last + 1])
                runs[Span(start, start + len(text), text, before, after, whole, aside)] = words(text)
    return runs


@lru_cache(maxsize=1 << 19)
def matches(sentence: str, label: str) -> tuple[Match, ...]:
    """The spans that resemble the label, or with which it begins or ends. Of two that overlap, the closer one."""
    wanted, runs = words(label), spans(sentence)
    close = process.extract(wanted, runs, scorer=Indel.normalized_similarity, score_cutoff=_SIMILAR, limit=None)
    found = [Match(span, similarity) for _, similarity, span in close]
    found += [
        Match(span, Indel.normalized_similarity(text, wanted))
        for span, text in reversed(runs.items())
        if span.whole and (wanted.startswith(f"{text} ") or wanted.endswith(f" {text}"))
    ]
    kept: list[Match] = []
    for match in found:
        if match.similarity > _PARTLY and not any(match.span.mask & other.span.mask for other in kept):
            kept.append(match)
    return tuple(kept)


@lru_cache(maxsize=1 << 12)
def values(sentence: str) -> tuple[Span, ...]:
    """What the sentence says to type, as in "Enter 12 in the Width box"."""
    return tuple(Span(*found.span(group := found.lastindex or 0), found[group]) for found in _TYPED.finditer(sentence))
