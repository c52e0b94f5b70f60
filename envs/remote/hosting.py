"""`errands env serve`: an environment of this process behind the protocol."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from envs.errors import EnvironmentFailure, ErrandsError
from envs.plugins import blaming
from envs.protocol import Capability, Environment, EnvironmentInfo, Question, Verdict, World
from envs.remote import wire
from envs.remote.access import Endpoint
from envs.remote.connection import log
from envs.remote.environment import RemoteEnvironment
from envs.remote.link import call_once
from envs.remote.server import Server
from envs.remote.session import Session
from envs.stepping import SteppedEnvironment

_T = TypeVar("_T")
_JOIN_EVERY_SECONDS = 1.0


class Hosted:
    """Makes every call on one thread, so the environment needs no locks and a slow call leaves the server free."""

    capabilities: frozenset[Capability] = frozenset()

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._thread = ThreadPoolExecutor(1)

    async def info(self) -> EnvironmentInfo:
        info = await self._run(lambda: self.environment.info)
        self.capabilities = info.capabilities
        return info

    async def inquire(self, request: wire.Inquiry) -> Any:
        world = World.of(request.world)
        if isinstance(request, wire.Enablers):
            return await self._run(partial(self.environment.enablers, world, request.program, request.index))
        if isinstance(request, wire.OpenWorld):
            return (await self._run(partial(self.environment.open_world, world))).value
        return await self._run(partial(self.environment.validate, world))

    async def check_many(self, questions: Sequence[Question]) -> list[list[Verdict]]:
        return await self._run(lambda: [self._check(question) for question in questions])

    async def reset(self, world: World) -> None:
        def afresh() -> None:
            if isinstance(self.environment, SteppedEnvironment):
                self.environment.position = None
            self._check(Question(world, (), (wire.NO_COMMAND,)))

        await self._run(afresh)

    async def close(self) -> None:
        if isinstance(self.environment, RemoteEnvironment):
            self.environment.interrupt()
        await self._run(self.environment.close)
        self._thread.shutdown()

    def _check(self, question: Question) -> list[Verdict]:
        return self.environment.check(*question[:3], changes=question.changes, observation=question.observation)

    async def _run(self, call: Callable[[], _T]) -> _T:
        with blaming("The environment", EnvironmentFailure):
            return await asyncio.get_running_loop().run_in_executor(self._thread, call)


@asynccontextmanager
async def hosting(environment: Environment, endpoint: Endpoint) -> AsyncIterator[Server]:
    """Serve within the block, and close the environment after it."""
    backend = Hosted(environment)
    try:
        server = Server(endpoint, partial(Session, backend), batched=not isinstance(environment, SteppedEnvironment))
        async with server.listening(f"The environment '{(await backend.info()).name}'"):
            yield server
    finally:
        await backend.close()


async def serve_environment(
    environment: Environment, endpoint: Endpoint, cache: Endpoint | None = None, advertised: str | None = None
) -> None:
    """Serve until cancelled. Keep offering the service to `cache`, so that either of them may be restarted."""
    async with hosting(environment, endpoint) as server:
        said = None
        while cache:
            try:
                await asyncio.to_thread(call_once, cache, wire.Join(advertised or str(server.endpoint.address)))
                news = f"Offered to the cache at {cache.address}"
            except ErrandsError as error:
                news = f"Cannot join the cache yet: {error}"
            if news != said:
                log.info("%s", said := news)
            await asyncio.sleep(_JOIN_EVERY_SECONDS)
        await asyncio.Future()
