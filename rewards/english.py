"""The words and patterns by which English instructions give an order, a value or an aside."""

import re

ORDERS = frozenset({"choose", "click", "double-click", "right-click", "press", "select", "open", "set"})
SYNONYMS = {
    **dict.fromkeys(("go to", "switch to", "pick"), "choose"),
    **{f"{gesture} on": gesture for gesture in ("click", "double-click", "right-click")},
    "hit": "press",
    "show": "open",
    "change": "set",
}
SWITCHES = {
    **dict.fromkeys(("check", "mark", "tick", "enable", "activate", "turn on", "switch on"), True),
    **dict.fromkeys(("uncheck", "unmark", "untick", "disable", "deactivate", "turn off", "switch off"), False),
    **dict.fromkeys(("clear", "deselect", "mark from"), False),
}
"""Orders that say which state a check box should end in."""
ARTICLES = ("the", "a", "an")
SEPARATORS = frozenset("->\N{EN DASH}\N{EM DASH}\N{RIGHTWARDS ARROW}\N{BLACK RIGHT-POINTING SMALL TRIANGLE}\u00bb")
"""Between the entries of a menu path."""
PLACES = ("in", "inside", "into", "under", "from", "of", "for")
LINKS = frozenset({"and", "then", "or", "to", "on", "with", "again", "if", "so", "option", "command", *PLACES})
"""Words that can follow a name."""
NEVER_FIRST = frozenset({"another", "any", "each", "one", "some", "your", "at", "on", "and", "or", *PLACES})
"""Words that begin no name, unless they have a capital."""

FIELDS = ("combo", "text", "spin")
KINDS = {
    "tab": ("tab", "row"),
    "menu": ("menu",),
    "dialog": ("item",),
    "box": (*FIELDS, "check"),
    "checkbox": ("check",),
    "check": ("check",),
    "field": FIELDS,
    **dict.fromkeys(("list", "listbox", "drop-down", "dropdown"), ("combo",)),
    **dict.fromkeys(("icon", "button"), ("button", "toggle", "radio")),
    **dict.fromkeys(("area", "bar", "toolbar", "window", "sidebar", "deck", "tool", "key"), ()),
}
"""The roles that a name can mean, by the noun after it."""

ASIDE = re.compile(
    r"^(?i:the|this|these|an?|if|you|your|it|all|each|any)\b.*"  # it describes, or sets a condition
    r"|\([^)]*\)"
    r"|(?i:, or|\byou (?:can|may)|\bfor example)\b.*"
    r"|\b(?i:do not|don['\u2019]?t|never|without|instead of)\b(?:(?! but |[,;]|\. ).)*"
    r"|\b(?<![Gg]o )(?<!witch )(?:[Tt]o (?!the\b)[a-z]+|until)(?:(?! and | then | [->] |, ).)*"  # a purpose
    r"|\W\w+\W? or \W?\w+\W?\.?$"  # a free choice
)

_VAGUE = r"(?-i:the|an?|your|any|some|its|this|that|it|one|another|different|text)\b"
_VALUE = rf"""(?:["\u201c](?P<quoted>[^"\u201d]+)["\u201d]|(?P<bare>(?!{_VAGUE})[^\s"\u201c].*?))"""
_END = r"(?=[,;.] |\.?$| (?:and|then) )"
_TYPE = r"(?:^|(?<=[,.;] )|(?<=and |now |box )|(?<=then )|(?<=field ))(?:type|enter)"
TYPED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_TYPE} {_VALUE} (?:in|into|as) (?:the )?(?P<field>.*?)(?=[,;] |$| (?:and|then) (?:type|enter|set))",
        rf"\bin (?:the )?(?P<field>[^,]*? (?:box|field)),? {_TYPE} {_VALUE}{_END}",
        rf"(?:\bset|\bchange|(?<=\d) and|(?<=\d),) (?!to )(?:the )?(?P<field>(?:(?! and |, ).)+?) to {_VALUE}{_END}",
    )
)
"""As in "Enter 12 in the Width box", "In the Width box, type 12" and "Set Width to 12"."""
