"""The learner's side of an environment: its cache and its counters."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import cast

from envs.cache import Detail, VerdictCache, detail_of
from envs.commands import Command, Program
from envs.errors import EnvironmentFailure, InputError
from envs.protocol import Batching, Capability, Environment, EnvironmentInfo, Question, Verdict, World


@dataclass
class Stats:
    """Totals since the client was made."""

    checks: int = 0
    """Verdicts given."""
    hits: int = 0
    """Those of them that came from the cache."""
    seconds: float = 0.0
    """Wall-clock time spent giving them."""


class Client:
    """Asks an environment only for verdicts that it has not seen.

    `cache_size` is the number of commands remembered; 0 turns the cache off. Changes and observations are shared with
    the cache, so do not edit them.
    """

    def __init__(self, environment: Environment, cache_size: int = 200_000) -> None:
        self.environment = environment
        self.stats = Stats()
        self._cache = VerdictCache(cache_size) if cache_size > 0 else None
        self._batching = environment if isinstance(environment, Batching) else None

    @property
    def info(self) -> EnvironmentInfo:
        return self.environment.info

    def require(self, *capabilities: Capability) -> None:
        """Raise `InputError` unless the environment has them all."""
        if missing := [capability for capability in capabilities if capability not in self.info.capabilities]:
            raise InputError(
                f"this needs an environment that offers {' and '.join(missing)}; '{self.info.name}' does not"
            )

    def validate(self, world: World) -> None:
        self.environment.validate(world)

    def open_world(self, world: World) -> World:
        self.require(Capability.OPEN_WORLD)
        return self.environment.open_world(world)

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        """One verdict for each program `(*prefix, candidate)`."""
        started = perf_counter()
        detail = detail_of(changes, observation)
        if self._cache is None:
            verdicts = self._ask(world, tuple(prefix), candidates, changes, observation)
        else:
            verdicts = self._recall_or_ask(self._cache, world, tuple(prefix), candidates, detail)
        self.stats.checks += len(verdicts)
        self.stats.seconds += perf_counter() - started
        return verdicts

    def run(self, worlds: Sequence[World], programs: Sequence[Program], changes: bool = False) -> list[Verdict]:
        """The verdict on each program in its world. The empty program executes, and its `changes` are None."""
        if self._batching:
            return self._run_at_once(self._batching, list(zip(worlds, map(tuple, programs), strict=True)), changes)
        verdicts = []
        for world, program in zip(worlds, programs, strict=True):
            if program:
                verdicts += self.check(world, program[:-1], program[-1:], changes=changes)
            else:
                self.validate(world)
                verdicts.append(Verdict())
        return verdicts

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        """Commands that might help `program[index]` to run if inserted just before it."""
        self.require(Capability.REPAIRS)
        return self.environment.enablers(world, tuple(program), index)

    def close(self) -> None:
        self.environment.close()

    def _run_at_once(self, environment: Batching, tasks: list[tuple[World, Program]], changes: bool) -> list[Verdict]:
        """Ask for all the distinct programs that the cache lacks in one call."""
        started, cache, detail = perf_counter(), self._cache, detail_of(changes, False)
        fingerprint = self.info.fingerprint
        known: dict[tuple[World, Program], Verdict] = {}
        missing = []
        for world, program in dict.fromkeys(tasks):
            if not program:
                self.validate(world)
                known[world, program] = Verdict()
            elif cache and (verdict := cache.look_up(fingerprint, world.key, program[:-1], program[-1:], detail)[0]):
                known[world, program] = verdict
            else:
                missing.append(Question(world, program[:-1], program[-1:], changes))
        if missing and changes:
            self.require(Capability.CHANGES)
        for (world, prefix, last, _, _), verdicts in zip(missing, environment.check_many(missing), strict=True):
            known[world, (*prefix, *last)] = verdicts[0]
            if cache:
                cache.store(fingerprint, world.key, prefix, last, detail, verdicts)
        checks = sum(1 for _, program in tasks if program)
        self.stats.checks += checks
        self.stats.hits += checks - len(missing)
        self.stats.seconds += perf_counter() - started
        return [known[task] for task in tasks]

    def _recall_or_ask(
        self, cache: VerdictCache, world: World, prefix: Program, candidates: Sequence[Command], detail: Detail | None
    ) -> list[Verdict]:
        fingerprint = self.environment.info.fingerprint
        known = cache.look_up(fingerprint, world.key, prefix, candidates, detail)
        misses = known.count(None)
        self.stats.hits += len(known) - misses
        if not misses:
            return cast(list[Verdict], known)
        if misses < len(known):
            candidates = [candidate for candidate, verdict in zip(candidates, known, strict=True) if verdict is None]
        fresh = self._ask(world, prefix, candidates, *(detail or (False, False)))
        cache.store(fingerprint, world.key, prefix, candidates, detail, fresh)
        if misses == len(known):
            return fresh
        answers = iter(fresh)
        return [verdict or next(answers) for verdict in known]

    def _ask(
        self, world: World, prefix: Program, candidates: Sequence[Command], changes: bool, observation: bool
    ) -> list[Verdict]:
        if changes:
            self.require(Capability.CHANGES)
        if observation:
            self.require(Capability.OBSERVATIONS)
        verdicts = self.environment.check(world, prefix, candidates, changes=changes, observation=observation)
        if len(verdicts) != len(candidates):
            raise EnvironmentFailure(f"'{self.info.name}' gave {len(verdicts)} verdicts for {len(candidates)} commands")
        return verdicts
