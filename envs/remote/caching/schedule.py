"""Which miss runs next, and where."""

from collections.abc import Sequence

from envs.commands import Program

Position = tuple[str, Program]
"""A world's key, and commands in it."""


def leads_to(start: Position | None, goal: Position) -> bool:
    """Whether more commands get from the one to the other, with no reset."""
    return start is not None and start[0] == goal[0] and start[1] == goal[1][: len(start[1])]


def choose(
    goals: Sequence[Position], idle: Sequence[Position | None], underway: Sequence[Position]
) -> tuple[int, int] | None:
    """The index of a goal and of the idle environment to reach it, or None if it is better to wait.

    `goals` are oldest first. `idle` are the environments' positions, those that have rested longest first. `underway`
    is where the busy ones will be.
    """
    replays = [
        (len(goal[1]) - len(start[1]), index, place)
        for place, start in enumerate(idle)
        for index, goal in enumerate(goals)
        if start and leads_to(start, goal)
    ]
    if replays:
        return min(replays)[1:]
    oldest = next((goal for goal in goals if not any(leads_to(start, goal) for start in underway)), None)
    if oldest is None:
        return None
    # Whatever lies on the way to the oldest goal goes first, or it would need a reset of its own later.
    first = min((len(goal[1]), index) for index, goal in enumerate(goals) if leads_to(goal, oldest))[1]
    return first, idle.index(None) if None in idle else 0
