"""Which words of a sentence could be the label of an object on the screen, or text to type."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rewards.english import (
    ARTICLES,
    ASIDE,
    KINDS,
    LINKS,
    NEVER_FIRST,
    ORDERS,
    PLACES,
    SEPARATORS,
    SWITCHES,
    SYNONYMS,
    TYPED,
)

_TOKEN = re.compile(r"\w+(?:[-/.']\w+)*|[^\s\"\u201c\u201d'\u2018\u2019*`]")
_QUOTES = ('"', "\u201c")
_POINTERS = {*ORDERS, *SYNONYMS, *SWITCHES, *SEPARATORS}
_LONGEST = 10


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
    order: str = ""
    """The verb, separator or quotation mark that points straight at it, such as "click"."""
    capital: bool = True

    @property
    def mask(self) -> int:
        """Its characters, as bits."""
        return (1 << self.stop) - (1 << self.start)


class Value(NamedTuple):
    span: Span
    field: Span
    """The words among which its field is named."""


@lru_cache(maxsize=1 << 14)
def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


@lru_cache(maxsize=1 << 12)
def spans(sentence: str) -> dict[Span, str]:
    """The `words` of each run that begins with a capital, or that the words around it mark as a name."""
    sentence = sentence.lower() if sentence.isupper() else sentence
    return {span: _label(span) for span in _runs(sentence) if span.capital or _is_marked(span, sentence)}


@lru_cache(maxsize=1 << 12)
def values(sentence: str) -> tuple[Value, ...]:
    """What the sentence says to type, and where."""
    return tuple(
        Value(Span(*found.span(form), found[form]), Span(*found.span("field"), found["field"]))
        for pattern in TYPED
        for found in pattern.finditer(sentence)
        for form in ("quoted", "bare")
        if found[form]
    )


def _runs(sentence: str) -> Iterator[Span]:
    """Every run of words that crosses no separator. The capital that begins a sentence says nothing."""
    found = list(_TOKEN.finditer(sentence))
    tokens = [token[0].lower() for token in found]
    capitals = [index > 0 and token[0][0].isupper() for index, token in enumerate(found)] + [False]
    asides = [aside.span() for aside in ASIDE.finditer(sentence)]
    given = {value.span.start for value in values(sentence)}
    for first in (index for index, token in enumerate(tokens) if token[0].isalnum() and token not in ARTICLES):
        start, earlier = found[first].start(), [token for token in tokens[:first] if token != "the"]
        order = earlier[-1] if start in given else _order(earlier)
        aside = any(begin < start < end for begin, end in asides if order != "to" or begin != found[first - 1].start())
        before = "insert" if order == "insert" else "".join(earlier[-1:])
        if sentence[:start].endswith(_QUOTES) and before not in PLACES:
            order = order or '"'
        for last in range(first, min(first + _LONGEST, len(tokens))):
            if tokens[last] in SEPARATORS:
                break
            if tokens[last][0].isalnum():
                stop, after = found[last].end(), "".join(tokens[last + 1 : last + 2])
                whole = not (capitals[first - 1] or capitals[last + 1])
                yield Span(start, stop, sentence[start:stop], before, after, whole, aside, order, capitals[first])


def _order(earlier: Sequence[str]) -> str:
    if earlier[:1] == ["insert"] and earlier[1:] in ([], ["a"], ["an"]):
        return "insert"
    verbs = (" ".join(earlier[-length:]) for length in (2, 1))
    return next((SYNONYMS.get(verb, verb) for verb in verbs if verb in _POINTERS), "")


def _is_marked(span: Span, sentence: str) -> bool:
    """Without a capital, "click borders" and "the borders tab" name an object, and "select the cells" does not."""
    left, clause_ends = sentence[: span.start].lower(), not span.after.isalnum() and span.after not in KINDS
    if left.endswith(_QUOTES) or span.text.lower() == "ok" or (span.after in SEPARATORS and not left):
        return True
    if span.text.split()[0].lower() in NEVER_FIRST or not (clause_ends or span.after in LINKS or span.after in KINDS):
        return False
    if not left:  # The order is itself a label, as in "Merge the cells".
        verb, _, rest = span.text.lower().partition(" ")
        ends = clause_ends or (bool(rest) and span.after in ("and", "then"))
        return ends and not (verb in _POINTERS and rest.startswith(tuple(f"{word} " for word in ARTICLES)))
    if any(value.field.start == span.start for value in values(sentence)):
        return True
    if left.endswith("the ") and span.order not in ("open", "insert", "set", *SWITCHES):
        return span.after in KINDS
    return bool(span.order)


def _label(span: Span) -> str:
    return words(span.text) if span.start else " ".join(w for w in words(span.text).split() if w not in ARTICLES)
