"""How descriptions and names are spelt before any model sees them."""

import re
import unicodedata
from functools import lru_cache

_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u2010\u2013", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)
_LONG_WORD = re.compile(r"\S{100}(?=\S)")
_NAME_BOUNDARY = re.compile(r"_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def clean(text: str) -> str:
    """The text with plain quotes, single spaces and composed accents.

    A word of over 100 characters becomes several, as spaCy's tokenizer can take time quadratic in a word's length.
    """
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return _LONG_WORD.sub(r"\g<0> ", " ".join(plain.split()))


def name_words(name: str) -> list[str]:
    """The lower-case words of a name such as `kitchen_counter` or `SwitchOn`."""
    return _NAME_BOUNDARY.sub(" ", clean(name)).lower().split()


@lru_cache(maxsize=1 << 14)
def joined(name: str) -> str:
    """What `tooth_brush`, `ToothBrush` and `toothbrush` have in common."""
    return "".join(name_words(name)).replace("-", "")
