"""Which spans of a sentence resemble a label."""

from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from rewards.english import KINDS, SEPARATORS
from rewards.spans import Span, spans, words

_SIMILAR = 0.88
_PARTLY = 0.55


class Match(NamedTuple):
    span: Span
    similarity: float
    """1 if the words equal the label's, whatever their case."""


@lru_cache(maxsize=1 << 19)
def matches(sentence: str, label: str) -> tuple[Match, ...]:
    """The spans that resemble the label, or with which it begins or ends. Of two that overlap, the closer one."""
    if not (runs := spans(sentence)):
        return ()
    wanted = words(label)
    close = process.extract(wanted, runs, scorer=Indel.normalized_similarity, score_cutoff=_SIMILAR, limit=None)
    found = [Match(span, similarity) for _, similarity, span in close]
    found += [
        Match(span, Indel.normalized_similarity(runs[span], wanted))
        for span, start, end in _short_forms(sentence)
        if wanted.startswith(start) or wanted.endswith(end)
    ]
    kept: list[Match] = []
    for match in found:
        if match.similarity > _PARTLY and not any(match.span.mask & other.span.mask for other in kept):
            kept.append(match)
    return tuple(kept)


@lru_cache(maxsize=1 << 12)
def _short_forms(sentence: str) -> list[tuple[Span, str, str]]:
    return [(span, f"{text} ", f" {text}") for span, text in reversed(spans(sentence).items()) if _may_be_short(span)]


def _may_be_short(span: Span) -> bool:
    """Labels grow between releases, so what is surely a name may be just the start or end of one."""
    in_path = span.order in SEPARATORS or span.after in SEPARATORS
    pointed_at = span.order not in ("", "open") or span.after in KINDS.keys() - {"dialog"}
    quoted_or_opened = span.order == '"' or (span.order == "open" and span.after == "dialog")
    return span.whole and (in_path or quoted_or_opened or (span.capital and pointed_at))
