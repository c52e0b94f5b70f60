"""The errors that reach a user as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ErrandsError(Exception):
    """A failure whose message says all that the user needs."""


class InputError(ErrandsError):
    """A file, setting or name from the user is wrong. The message names it, with file and line where there are any."""


class EnvironmentFailure(ErrandsError):
    """An environment could not judge a program. This is never a verdict, and is never scored or cached."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `name`; empty if there are no valid names."""
    nearest = get_close_matches(name, list(valid), n=1, cutoff=0.0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
