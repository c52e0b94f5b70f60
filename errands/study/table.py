"""Table 3 of Ghosh and Srivastava (2021), with its binomial test, from a study's answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from scipy.stats import binomtest

from errands.study.answers import Answer
from errands.study.form import CRITERIA
from errands.study.key import Key


@dataclass(frozen=True)
class Tally:
    key: Key
    answers: Sequence[Answer]

    def number_rows(self) -> list[list[Any]]:
        """The tests of a count stand in its row. The one-sided test asks whether the second run is preferred."""
        rows: list[list[Any]] = [["Criterion", *self.key.runs, "Out of", "p (two-sided)", "p (one-sided)"]]
        for criterion, name in CRITERIA.items():
            pairs = [answer.ratings[criterion] for answer in self.answers if criterion in answer.ratings]
            means = [fmean(pair[run] for pair in pairs) if pairs else None for run in (0, 1)]
            rows.append([name, *means, len(pairs), None, None])
        votes = [(answer.task, answer.preferred) for answer in self.answers if answer.preferred is not None]
        leads: Counter[str] = Counter()
        for task, run in votes:
            leads[task] += 1 if run else -1
        rows.append(_counted("Preference count", [run for _, run in votes]))
        rows.append(_counted("Tasks won by majority", [int(lead > 0) for lead in leads.values() if lead]))
        return rows

    def text_rows(self) -> list[list[str]]:
        header, *rows = self.number_rows()
        return [
            header,
            *(
                [name, *map(_figure, figures), *("" if p is None else f"{p:.2g}" for p in (two_sided, one_sided))]
                for name, *figures, two_sided, one_sided in rows
            ),
        ]

    def notes(self) -> list[str]:
        """How much of the study the table covers, and what it leaves out."""
        rows = sum(map(len, self.key.sheets))
        sheets = len({answer.sheet for answer in self.answers})
        notes = [f"{len(self.answers)} of {rows} rows have answers, on {sheets} of {len(self.key.sheets)} sheets."]
        if partial := [answer.place for answer in self.answers if not answer.complete]:
            notes.append(
                f"Rows with blanks: {len(partial)}, first at {partial[0]}. "
                "A criterion counts only where both programs have a rating."
            )
        if ties := sum(answer.tie for answer in self.answers):
            notes.append(f"Ties, which the counts and tests leave out: {ties}.")
        return notes


def _counted(name: str, winners: Sequence[int]) -> list[Any]:
    wins, total = sum(winners), len(winners)
    tests = [
        float(binomtest(wins, total, alternative=side).pvalue) if total else None for side in ("two-sided", "greater")
    ]
    return [name, total - wins, wins, total, *tests]


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
