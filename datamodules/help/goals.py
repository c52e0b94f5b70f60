"""Deriving a high-level instruction from a menu path."""

import re

from datamodules.help.annotations import Cut

_VERB = re.compile(r"\b(choose|select|go to) $", re.IGNORECASE)
_FURTHER = re.compile(r" [-\N{EN DASH}] ")
_ALREADY_A_GOAL = re.compile(r" (to|command)\b")


def cut_to_goal(sentence: str, cut: Cut) -> str:
    """A dialog is opened by name, and any other goal is left in the place of its path.

    "Choose Format - Paragraph - Borders" becomes "Open the Paragraph dialog and go to Borders".
    """
    before, goal, after = sentence[: cut.start], sentence[cut.goal[0] : cut.goal[1]], sentence[cut.goal[1] :]
    verb = _VERB.search(before)
    if not (cut.dialog and verb) or _ALREADY_A_GOAL.match(after):
        return before + goal + after
    if further := _FURTHER.match(after):
        after = f" and go to {after[further.end() :]}"
    return f"{before[: verb.start()]}{'Open' if verb[1][0].isupper() else 'open'} the {goal} dialog{after}"
