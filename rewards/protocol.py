"""What a reward component is given, and what it declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from envs.commands import Program
from envs.errors import ErrandsError
from envs.example import Example
from envs.plugins import blaming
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

    @property
    def descriptions(self) -> list[str]:
        return [example.description for example in self.examples]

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
    """Verdicts with their changes, for the programs and for the experts."""

    @property
    def needs_environment(self) -> bool:
        return self.needs_verdicts or self.needs_changes

    def measure(self, name: str, attempts: Attempts) -> np.ndarray:
        """[programs]: the scores, or an error that names the component."""
        who, count = f"The reward component '{name}'", len(attempts.programs)
        with blaming(who), np.errstate(over="ignore"):
            values = np.asarray(self.score(attempts), dtype=np.float32)
        if values.shape != (count,):
            unasked = "" if attempts.verdicts else " If it reads verdicts, it must declare needs_verdicts."
            raise ErrandsError(f"{who} must give one number for each of {count} programs, not {values.size}.{unasked}")
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            example = attempts.examples[bad[0]].id
            raise ErrandsError(f"{who} gave {values[bad[0]]}, not a finite number, for the example '{example}'.")
        return values


def component(
    *, needs_expert: bool = False, needs_verdicts: bool = False, needs_changes: bool = False
) -> Callable[[Callable[[Attempts], Sequence[float]]], Component]:
    """A decorator that declares what a function needs. One that needs none of these can do without it."""
    return lambda score: Component(score, needs_expert, needs_verdicts, needs_changes)
