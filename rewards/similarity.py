"""How alike two programs are. Rewards and metrics both use these, and both ignore instance numbers."""

from collections.abc import Hashable, Sequence

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cdist

from envs.commands import Program


def bare(program: Program) -> Program:
    """The program without instance numbers."""
    return tuple([command.bare() if command.instances else command for command in program])


def lcs(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """The length of the longest common subsequence over that of the longer sequence; 1 if both are empty."""
    return LCSseq.normalized_similarity(*_numbered(first, second))


def lcs_pairs(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions in both sequences of each item of a longest common subsequence."""
    blocks = LCSseq.editops(*_numbered(first, second)).as_matching_blocks()
    return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]


def edit_distance(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """The Levenshtein distance over the length of the longer sequence; 0 if both are empty."""
    return Levenshtein.normalized_distance(*_numbered(first, second))


def recall(program: Program, expert: Program) -> float:
    """The share of the expert's distinct commands that the program has; 1 if the expert has none."""
    wanted = set(expert)
    return len(wanted.intersection(program)) / len(wanted) if wanted else 1.0


def lcs_views(program: Program) -> tuple[Sequence[Hashable], Sequence[Hashable], Sequence[Hashable]]:
    """The three sequences that mean LCS averages over: actions, first arguments and whole commands."""
    # An unreadable line has no action, and its text is no object.
    objects = [command.arguments[:1] if command.action else command for command in program]
    return [command.action for command in program], objects, program


def mean_lcs_table(programs: Sequence[Program], others: Sequence[Program]) -> np.ndarray:
    """[programs, others]: `lcs` of each pair, averaged over `lcs_views`."""
    numbers: dict[Hashable, int] = {}
    coded = {
        program: [
            "".join([chr(numbers.setdefault(item, len(numbers))) for item in view]) for view in lcs_views(program)
        ]
        for program in {*programs, *others}
    }
    views = ([[coded[program][view] for program in side] for side in (programs, others)] for view in range(3))
    return np.mean([cdist(*sides, scorer=LCSseq.normalized_similarity, dtype=np.float64) for sides in views], axis=0)


def _numbered(first: Sequence[Hashable], second: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    # RapidFuzz compares items by hash alone, so give equal items equal numbers and all others different ones.
    numbers = {item: number for number, item in enumerate(second)}
    return [numbers.get(item, len(second)) for item in first], [numbers[item] for item in second]
