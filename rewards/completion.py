"""Task completion: whether a program changes the world as the expert's does."""

from collections import Counter

from envs.protocol import Verdict


def completion(verdict: Verdict, expert: Verdict) -> float | None:
    """The F1 between the two sets of changes, or None if the expert fails or changes nothing.

    A program that fails keeps the changes that it made before. Changing two objects of one name counts twice.
    """
    wanted = _changes(expert)
    if not (expert.executable and wanted):
        return None
    made = _changes(verdict)
    return 2 * (made & wanted).total() / (made.total() + wanted.total())


def _changes(verdict: Verdict) -> Counter[tuple[str, str]]:
    return Counter((kind, fact) for kind in ("added", "removed") for fact in (verdict.changes or {}).get(kind, ()))
