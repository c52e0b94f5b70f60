"""Checking that an environment keeps the contract of `envs.protocol`."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from envs.commands import UNREADABLE, Command, Grammar, Program
from envs.errors import InputError
from envs.example import Example
from envs.protocol import Capability, Environment, EnvironmentInfo, Verdict, World

_EXAMPLES = 4
_LENGTH = 6
_CANDIDATES = 6
_INVALID = Command(UNREADABLE, ("this is not a command",))


class _Probe(NamedTuple):
    """A check to make, whose prefix ran when the probe was built."""

    world: World
    prefix: Program
    candidates: Program


def check_environment(environment: Environment, examples: Sequence[Example] = ()) -> None:
    """Raise `InputError`, listing each way in which the environment breaks its contract.

    It is tried in the worlds of the first few examples, with their programs. Where there are none, the world is
    `null` and commands are made up from the grammar and the catalogue.
    """
    if problems := contract_problems(environment, examples):
        raise InputError("\n- ".join(["The environment breaks its contract:", *problems]))


def contract_problems(environment: Environment, examples: Sequence[Example] = ()) -> list[str]:
    """The first fault that each rule finds. An exception is a fault too."""
    if problems := faults("info", lambda: _info(environment)):
        return problems
    trial = _Trial(environment, examples)
    if problems := faults("examples", trial.explore):
        return problems
    rules = {
        "verdicts": trial.verdicts,
        "determinism": trial.determinism,
        "reset": trial.reset,
        "batching": trial.batching,
        "invalid command": trial.invalid_command,
        "failed prefix": trial.failed_prefix,
        "details": trial.details,
        "open_world": trial.open_world,
        "repairs": trial.repairs,
        "close": trial.close,
    }
    return [problem for name, rule in rules.items() for problem in faults(name, rule)]


def faults(name: str, rule: Callable[[], Iterator[str]]) -> list[str]:
    """The first thing that a rule yields or raises, if any, under its name."""
    try:
        fault = next(rule(), None)
    except Exception as error:
        fault = f"raised {type(error).__name__}: {error}"
    return [f"{name}: {fault}"] if fault else []


def _info(environment: Environment) -> Iterator[str]:
    info = environment.info
    if not isinstance(info, EnvironmentInfo) or not isinstance(info.grammar, Grammar):
        yield "it must be an EnvironmentInfo that holds a Grammar"
    msgspec.json.decode(msgspec.json.encode(info), type=EnvironmentInfo)
    if not info.name or not info.fingerprint:
        yield "the name and the fingerprint must not be empty"
    if list(info.catalogue) != sorted(set(info.catalogue)):
        yield "the catalogue must be sorted, with no name twice"
    if environment.info != info:
        yield "it differs from one call to the next"


class _Trial:
    """Each rule yields the faults that it finds."""

    def __init__(self, environment: Environment, examples: Sequence[Example]) -> None:
        self.environment, self.info = environment, environment.info
        self.examples = examples[:_EXAMPLES] or [Example("made up", "")]
        self.wanted = {
            "changes": Capability.CHANGES in self.info.capabilities,
            "observation": Capability.OBSERVATIONS in self.info.capabilities,
        }
        self.answers: dict[_Probe, list[Verdict]] = {}

    def explore(self) -> Iterator[str]:
        """Walk along each example's program, or along made-up commands that run, and note the first answers."""
        chance = random.Random(0)
        for example in self.examples:
            world, program = example.world or World.of(None), example.program or ()
            self.environment.validate(world)
            prefix: Program = ()
            for step in range(_LENGTH):
                others = [*program, *(self._made_up(chance) for _ in range(_CANDIDATES))]
                tried = [*program[step : step + 1], *prefix[-1:], *chance.sample(others, _CANDIDATES)]
                probe = _Probe(world, prefix, tuple(dict.fromkeys(tried))[:_CANDIDATES])
                verdicts = self.answers[probe] = self._ask(*probe)
                if len(verdicts) != len(probe.candidates) or not all(isinstance(one, Verdict) for one in verdicts):
                    yield f"check must give one Verdict for each candidate, but gave {verdicts!r:.200}"
                ran = [command for command, one in zip(probe.candidates, verdicts, strict=True) if one.executable]
                prefix += tuple(ran[:1])

    def verdicts(self) -> Iterator[str]:
        for probe, program, verdict in self._programs():
            if verdict.fail_index not in (None, len(probe.prefix)):
                yield f"{self._show(program)} fails at {verdict.fail_index}, though all but its last command ran before"
            if not (verdict.reason is None if verdict.executable else isinstance(verdict.reason, str)):
                yield f"{self._show(program)} gave {verdict!r:.200}; a failure has a reason and a success has none"

    def determinism(self) -> Iterator[str]:
        for probe in self.answers:
            yield from self._compare(probe, self._ask(*probe), self._ask(*probe), "when asked twice in a row")

    def reset(self) -> Iterator[str]:
        for probe, first in reversed(self.answers.items()):
            yield from self._compare(probe, first, self._ask(*probe), "after other programs have run")

    def batching(self) -> Iterator[str]:
        for probe, first in self.answers.items():
            alone = [self._ask(probe.world, probe.prefix, (command,))[0] for command in reversed(probe.candidates)]
            yield from self._compare(probe, first, alone[::-1], "in a batch and alone")
            if self._ask(probe.world, probe.prefix, ()) != []:
                yield "no candidates must give no verdicts"

    def invalid_command(self) -> Iterator[str]:
        unknown = Command("no-such-action", ("nothing",))
        for world, prefix, _ in self._ends():
            for command in filter(self.info.grammar.problem, (_INVALID, unknown)):
                if self._ask(world, prefix, (command,))[0].fail_index != len(prefix):
                    yield f"{self._show((*prefix, command))} must fail at its last step"

    def failed_prefix(self) -> Iterator[str]:
        failures = {probe.world: (probe, program, one) for probe, program, one in self._programs() if one.reason}
        for world, prefix, candidates in self._ends():
            if world not in failures:
                [verdict] = self._ask(world, prefix, (_INVALID,))
                failures[world] = (_Probe(world, prefix, candidates), (*prefix, _INVALID), verdict)
        for probe, program, failure in failures.values():
            if any(verdict != failure for verdict in self._ask(probe.world, program, probe.candidates)):
                yield f"every program that begins with {self._show(program)} must get that program's verdict"

    def details(self) -> Iterator[str]:
        for probe, first in self.answers.items():
            plain = self.environment.check(*probe)
            yield from self._compare(probe, [Verdict(*one[:2]) for one in first], plain, "with details and without")
        reached = {(probe.world, program): one[2:] for probe, program, one in self._programs() if one.executable}
        for probe, program, verdict in self._programs():
            if not verdict.executable and reached.setdefault((probe.world, probe.prefix), verdict[2:]) != verdict[2:]:
                yield f"{self._show(program)} fails, so its details must be those from before its last command"
            for name, value in zip(self.wanted, verdict[2:], strict=True):
                if self.wanted[name] and value is None:
                    yield f"it declares that it reports {name}, but gives none for {self._show(program)}"
                if msgspec.json.decode(msgspec.json.encode(value)) != value:
                    yield f"{name} must be made of JSON values (lists, not tuples or sets): {value!r:.200}"

    def open_world(self) -> Iterator[str]:
        for probe in self._ends() if Capability.OPEN_WORLD in self.info.capabilities else ():
            opened = self.environment.open_world(probe.world)
            self.environment.validate(opened)
            if opened != World.of(opened.value) or opened != self.environment.open_world(probe.world):
                yield "it must give the same World.of(value) every time"
            self._ask(opened, probe.prefix, probe.candidates)

    def repairs(self) -> Iterator[str]:
        for probe, program, verdict in self._programs() if Capability.REPAIRS in self.info.capabilities else ():
            if not verdict.executable:
                steps = self.environment.enablers(probe.world, program, len(probe.prefix))
                if problem := next(filter(None, map(self.info.grammar.problem, steps)), None):
                    yield f"an enabler of {self._show(program)} is invalid: {problem}"
                if steps != self.environment.enablers(probe.world, program, len(probe.prefix)):
                    yield f"the enablers of {self._show(program)} differ from one call to the next"

    def close(self) -> Iterator[str]:
        probe = self._ends()[0]
        before = self._ask(*probe)
        self.environment.close()
        yield from self._compare(probe, before, self._ask(*probe), "after close(), which must leave it usable")

    def _ask(self, world: World, prefix: Program, candidates: Program) -> list[Verdict]:
        return self.environment.check(world, prefix, candidates, **self.wanted)

    def _programs(self) -> Iterator[tuple[_Probe, Program, Verdict]]:
        for probe, verdicts in self.answers.items():
            for command, verdict in zip(probe.candidates, verdicts, strict=True):
                yield probe, (*probe.prefix, command), verdict

    def _ends(self) -> list[_Probe]:
        """The last probe in each world."""
        return list({probe.world: probe for probe in self.answers}.values())

    def _compare(self, probe: _Probe, first: list[Verdict], second: list[Verdict], when: str) -> Iterator[str]:
        for command, one, other in zip(probe.candidates, first, second, strict=True):
            if one != other:
                yield f"{self._show((*probe.prefix, command))} differs {when}: {one!r:.200} and {other!r:.200}"

    def _made_up(self, chance: random.Random) -> Command:
        action, arity = chance.choice(sorted((self.info.grammar.arities or {"look": 1}).items()))
        return Command(action.lower(), tuple(chance.choices(self.info.catalogue or ("a", "b"), k=arity)))

    def _show(self, program: Program) -> str:
        return f"'{'; '.join(map(self.info.grammar.write, program))}'"
