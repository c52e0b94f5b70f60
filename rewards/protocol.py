"""What a reward component is given, and what it declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from envs.commands import Program
from envs.example import Example
from envs.protocol import Verdict
from rewards.similarity import bare


@dataclass(frozen=True)
class Attempts:
    """A batch of programs. Every field has one entry for each program, and no program has an end token."""

    programs: Sequence[Program]
    examples: Sequence[Example]
    nouns: Sequence[Mapping[str, frozenset[str]]]
    """The nouns of the description, each with the objects that are similar to it."""
    verdicts: Sequence[Verdict] = ()
    """From the task's own world. Empty unless a component needs them."""
    expert_verdicts: Sequence[Verdict] = ()
    """Empty unless a component needs changes. Both kinds of verdict then carry them."""

    @cached_property
    def experts(self) -> list[Program]:
        """The experts' programs without instance numbers."""
        distinct = {id(example): example.program or () for example in self.examples}
        programs = {key: bare(program) for key, program in distinct.items()}
        return [programs[id(example)] for example in self.examples]

    def take(self, rows: Sequence[int]) -> "Attempts":
        return Attempts(
            [self.programs[row] for row in rows],
            [self.examples[row] for row in rows],
            [self.nouns[row] for row in rows],
            [self.verdicts[row] for row in rows] if self.verdicts else (),
            [self.expert_verdicts[row] for row in rows] if self.expert_verdicts else (),
        )


@dataclass(frozen=True)
class Component:
    """A number for each program of a batch; higher is better."""

    score: Callable[[Attempts], Sequence[float]]
    needs_expert: bool = False
    """If so, it only sees examples that have an expert, and is 0 for the rest."""
    needs_verdicts: bool = False
    needs_changes: bool = False
