"""The six reward components of Ghosh and Srivastava (2021), section 3.2, and task completion."""

from itertools import pairwise

from envs.commands import Program
from rewards import similarity
from rewards.completion import completion
from rewards.protocol import Attempts, Component


def recall_description(attempts: Attempts) -> list[float]:
    """The share of the description's nouns that resemble an object of the program. In [0, 1]; 0 if either has none."""
    return [
        sum(not objects.isdisjoint(similar) for similar in nouns.values()) / max(len(nouns), 1)
        for objects, nouns in zip(map(_objects, attempts.programs), attempts.nouns, strict=True)
    ]


def irrelevance(attempts: Attempts) -> list[float]:
    """Minus the share of commands with an object that resembles no noun of the description. In [-1, 0]; empty is 0."""
    scores = []
    for program, nouns in zip(attempts.programs, attempts.nouns, strict=True):
        relevant = frozenset[str]().union(*nouns.values())
        scores.append(-sum(not relevant.issuperset(command.arguments) for command in program) / max(len(program), 1))
    return scores


def repetition(attempts: Attempts) -> list[float]:
    """Minus the share of commands that, with the one before, repeat an earlier pair. In (-1, 0]; empty is 0."""
    return [
        (len(set(pairwise(program))) - (len(program) - 1)) / len(program) if program else 0.0
        for program in attempts.programs
    ]


def lcs(attempts: Attempts) -> list[float]:
    """The normalised longest common subsequence of commands with the expert. In [0, 1]; empty is 0."""
    return list(map(similarity.lcs, attempts.programs, attempts.experts))


def recall_program(attempts: Attempts) -> list[float]:
    """The share of the expert's distinct commands that the program has. In [0, 1]; empty is 0."""
    return list(map(similarity.recall, attempts.programs, attempts.experts))


def executability(attempts: Attempts) -> list[float]:
    """1 if the program runs in its task's world, else 0. The empty program runs."""
    return [float(verdict.executable) for verdict in attempts.verdicts]


def task_completion(attempts: Attempts) -> list[float]:
    """The F1 between its changes and the expert's. In [0, 1]; 0 if empty, or if the expert's are undefined."""
    return [completion(*pair) or 0.0 for pair in zip(attempts.verdicts, attempts.expert_verdicts, strict=True)]


def _objects(program: Program) -> set[str]:
    return {name for command in program for name in command.arguments}


COMPONENTS = {
    "recall_description": Component(recall_description),
    "irrelevance": Component(irrelevance),
    "repetition": Component(repetition),
    "lcs": Component(lcs, needs_expert=True),
    "recall_program": Component(recall_program, needs_expert=True),
    "executability": Component(executability, needs_verdicts=True),
    "task_completion": Component(task_completion, needs_expert=True, needs_verdicts=True, needs_changes=True),
}
