"""What is in a corpus and what is wrong with it. Unlike training, this goes on past a bad row."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import median
from typing import NamedTuple

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from datamodules.corpus import Corpus
from datamodules.corpus.checks import Checks
from datamodules.corpus.rows import Row
from datamodules.corpus.splitting import overlap, wording
from envs.client import Client
from envs.commands import Command
from envs.errors import InputError
from envs.example import Example
from envs.protocol import Environment, World


class Finding(NamedTuple):
    place: str
    detail: str


class Lengths(NamedTuple):
    least: int
    median: float
    most: int


@dataclass
class SplitSummary:
    examples: int
    with_program: int
    with_world: int
    different_descriptions: int
    different_programs: int
    description_words: Lengths | None
    program_commands: Lengths | None
    experts_executing: int | None
    """None if there is no environment to judge them."""


@dataclass
class Inspection:
    splits: dict[str, SplitSummary] = field(default_factory=dict)
    malformed: list[Finding] = field(default_factory=list)
    """Rows that would stop training or scoring, other than for an invalid command."""
    invalid_commands: list[Finding] = field(default_factory=list)
    """Unknown actions, wrong numbers of arguments, and lines that are no commands."""
    overlap: list[Finding] = field(default_factory=list)
    duplicates: list[Finding] = field(default_factory=list)
    unknown_objects: list[Finding] = field(default_factory=list)
    """One for each name that the catalogue lacks or had to be given, at its first use."""
    failing_experts: list[Finding] = field(default_factory=list)
    failure_reasons: Counter[str] = field(default_factory=Counter)
    assumed_properties: dict[str, list[str]] = field(default_factory=dict)
    """What the catalogue's own objects had to be given."""
    notes: list[str] = field(default_factory=list)


def inspect_corpus(corpus: Corpus, environment: Environment) -> Inspection:
    scenery = corpus.scenery
    assumed = scenery.added | scenery.unlisted if scenery else {}
    catalogue = frozenset(environment.info.catalogue).difference(assumed)
    inspector = _Inspector(environment, catalogue)
    rows = {split: corpus.rows(split) for split in corpus.splits}
    for split in corpus.splits:
        inspector.add_split(split, rows[split])
    found = inspector.found
    for earlier, later in combinations(corpus.splits, 2):
        for row, other in overlap(rows[later], rows[earlier]):
            detail = f"{row.description!r:.80} is in {later}, and in {earlier} at {other.place}"
            found.overlap.append(Finding(row.place, detail))
    for name, places in sorted(inspector.unknown.items(), key=lambda item: -len(item[1])):
        detail = f"{name}, in {len(places):,} of the programs"
        if name in assumed:
            detail += f", is assumed to exist{' with ' if assumed[name] else ''}{', '.join(assumed[name])}"
        if near := extractOne(name, sorted(catalogue), scorer=ratio, score_cutoff=85):
            detail += f". Did you mean '{near[0]}'?"
        found.unknown_objects.append(Finding(places[0], detail))
    found.assumed_properties, found.notes = scenery.extended if scenery else {}, corpus.notes()
    return found


class _Inspector:
    def __init__(self, environment: Environment, catalogue: frozenset[str]) -> None:
        self.found = Inspection()
        self.unknown: dict[str, list[str]] = defaultdict(list)
        self._info = environment.info
        self._catalogue = catalogue
        self._client = Client(environment, cache_size=0)
        self._checks = Checks(environment, strict=False)
        self._problems: dict[Command, str | None] = {}

    def add_split(self, split: str, rows: Sequence[Row]) -> None:
        examples, executing = [], 0
        first_with: dict[str, tuple[Row, Example]] = {}
        for row in rows:
            try:
                example = self._checks.example(row)
            except InputError as error:
                self.found.malformed.append(Finding(row.place, str(error).removeprefix(f"{row.place}: ")))
                continue
            examples.append(example)
            first, twin = first_with.setdefault(wording(example.description), (row, example))
            if first is not row:
                same = "the same" if twin.program == example.program else "another"
                detail = f"{row.description!r:.80} is also at {first.place}, with {same} program"
                self.found.duplicates.append(Finding(row.place, detail))
            if example.program:
                executing += self._commands_are_valid(row, example) and self._info.judges and self._runs(row, example)
            elif split != "train":
                self.found.malformed.append(Finding(row.place, f"an example of {split} needs a program"))
        programs = [example.program for example in examples if example.program]
        self.found.splits[split] = SplitSummary(
            examples=len(rows),
            with_program=sum(bool(row.program) for row in rows),
            with_world=sum(row.world is not None for row in rows),
            different_descriptions=len(first_with),
            different_programs=len(set(programs)),
            description_words=_lengths([len(example.description.split()) for example in examples]),
            program_commands=_lengths(list(map(len, programs))),
            experts_executing=executing if self._info.judges else None,
        )

    def _commands_are_valid(self, row: Row, example: Example) -> bool:
        valid, names = True, set[str]()
        for step, command in enumerate(example.program or (), 1):
            if command not in self._problems:
                self._problems[command] = self._info.grammar.problem(command)
            if problem := self._problems[command]:
                self.found.invalid_commands.append(Finding(row.command_place(step), problem))
                valid = False
            elif self._catalogue:
                names.update(command.arguments)
        for name in sorted(names - self._catalogue):
            self.unknown[name].append(row.place)
        return valid

    def _runs(self, row: Row, example: Example) -> bool:
        program = example.program or ()
        [verdict] = self._client.run([example.world or World.of(None)], [program])
        if verdict.fail_index is not None:
            detail = f"{self._info.grammar.write(program[verdict.fail_index])} fails: {verdict.reason}"
            self.found.failing_experts.append(Finding(row.command_place(verdict.fail_index + 1), detail))
            self.found.failure_reasons[str(verdict.reason)] += 1
        return verdict.executable


def _lengths(lengths: Sequence[int]) -> Lengths | None:
    return Lengths(min(lengths), median(lengths), max(lengths)) if lengths else None
