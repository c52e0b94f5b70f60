"""The environment's side of the protocol, the same for an environment, a relay and a cache."""

from collections.abc import Sequence
from typing import Any, Protocol

from envs.commands import Command, Program
from envs.errors import EnvironmentFailure, InputError
from envs.limits import MAX_BATCH_PROGRAMS, MAX_PROGRAM_COMMANDS
from envs.protocol import Capability, EnvironmentInfo, Question, Verdict, World
from envs.remote import wire


class Backend(Protocol):
    """An environment that does not hold up the event loop."""

    @property
    def capabilities(self) -> frozenset[Capability]:
        """Those that it is known to have, without asking."""

    async def info(self) -> EnvironmentInfo: ...

    async def inquire(self, request: wire.Inquiry) -> Any: ...

    async def check_many(self, questions: Sequence[Question]) -> list[list[Verdict]]: ...

    async def reset(self, world: World) -> None:
        """Go to the start of a world, even if it seems to be there."""


class Session:
    """One connection's view. Its world and commands are its own, whatever other connections do in between."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._world: World | None = None
        self._done: Program = ()

    async def __call__(self, request: wire.Request) -> Any:
        match request:
            case wire.Batch():
                return await self._check(request.checks)
            case wire.Check():
                return (await self._check([request]))[0]
            case wire.Info():
                return await self.backend.info()
            case wire.Validate() | wire.OpenWorld() | wire.Enablers():
                return await self._inquire(request)
            case wire.Reset():
                self._world, world = None, World.of(request.world)
                await self.backend.reset(world)
                self._world, self._done = world, ()
                return None
            case wire.Execute():
                verdict = await self._step(self._done, request.command, False, False)
                self._done += (request.command,) if verdict.executable else ()
                return wire.Executed(verdict.reason)
            case wire.Observe():
                *prefix, last = self._done or (wire.NO_COMMAND,)
                verdict = await self._step(tuple(prefix), last, request.changes, request.observation)
                return wire.Observed(verdict.changes, verdict.observation)
        raise InputError(f"this service does not answer '{request.__struct_config__.tag}'")

    async def _check(self, checks: Sequence[wire.Check]) -> list[list[wire.Outcome]]:
        if (count := sum(len(check.candidates) or 1 for check in checks)) > MAX_BATCH_PROGRAMS:
            raise wire.TooLarge(f"a request has {count:,} programs; the limit is {MAX_BATCH_PROGRAMS:,}")
        questions = [
            Question(World.of(check.world), check.prefix, check.candidates, check.changes, check.observation)
            for check in checks
        ]
        return [[wire.Outcome(*verdict) for verdict in verdicts] for verdicts in await self._ask(questions)]

    async def _step(self, prefix: Program, command: Command, changes: bool, observation: bool) -> Verdict:
        if self._world is None:
            raise InputError("there is no world yet: send 'reset' first")
        [[verdict]] = await self._ask([Question(self._world, prefix, (command,), changes, observation)])
        if verdict.fail_index is not None and verdict.fail_index < len(self._done):
            raise EnvironmentFailure(f"step {verdict.fail_index + 1} ran before, but not on replay: {verdict.reason}")
        return verdict

    async def _ask(self, questions: Sequence[Question]) -> list[list[Verdict]]:
        for question in questions:
            _within_limit(len(question.prefix) + 1)
            if question.changes:
                await self._require(Capability.CHANGES)
            if question.observation:
                await self._require(Capability.OBSERVATIONS)
        return await self.backend.check_many(questions)

    async def _inquire(self, request: wire.Inquiry) -> Any:
        if isinstance(request, wire.OpenWorld):
            await self._require(Capability.OPEN_WORLD)
        if isinstance(request, wire.Enablers):
            await self._require(Capability.REPAIRS)
            _within_limit(len(request.program))
            if request.index not in range(len(request.program)):
                raise InputError(f"a program of {len(request.program)} commands has none at index {request.index}")
        return await self.backend.inquire(request)

    async def _require(self, capability: Capability) -> None:
        if capability not in self.backend.capabilities and capability not in (await self.backend.info()).capabilities:
            raise InputError(f"this environment does not offer {capability}")


def _within_limit(commands: int) -> None:
    if commands > MAX_PROGRAM_COMMANDS:
        raise InputError(f"a program has {commands:,} commands; the limit is {MAX_PROGRAM_COMMANDS:,}")
