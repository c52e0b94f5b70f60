"""What prediction returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """A program for an instruction. Printing it gives the form that `errands predict` shows."""

    description: str
    program: list[str]
    executable: bool | None
    """None if the run has no environment."""
    reason: str | None
    """Why it fails, if it does."""
    assumed: list[str]
    """What the open world took to be so, such as "the television was off"."""
    matched: bool
    """False if the instruction names nothing that the world has. The program is then only a guess."""
    complete: bool
    """False if the program was cut short by the length limit or a dead end."""
    score: float | None
    alternatives: list["Answer"]

    def __str__(self) -> str:
        notes = [] if self.matched else ["Warning: the instruction names nothing in this world, so this is a guess."]
        lines = [*notes, *self.program]
        lines += [f"Assumed: {'; '.join(self.assumed)}."] if self.assumed else []
        lines += [f"It fails: {self.reason}."] if self.reason else []
        lines += [] if self.complete else ["It was cut short, so it may not finish the task."]
        for number, other in enumerate(self.alternatives, 1):
            lines += ["", f"Alternative {number}:", str(other).removeprefix("".join(f"{note}\n" for note in notes))]
        return "\n".join(lines)
