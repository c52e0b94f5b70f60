"""Putting a cache together, and keeping it running."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envs.errors import ErrandsError
from envs.protocol import Environment
from envs.remote import wire
from envs.remote.access import Endpoint
from envs.remote.caching.audit import Audit
from envs.remote.caching.backend import Cached
from envs.remote.caching.backlog import Backlog
from envs.remote.caching.member import IN_SERVICE
from envs.remote.caching.pool import Pool
from envs.remote.caching.store import Store
from envs.remote.caching.workers import Worker
from envs.remote.connection import Handler, log
from envs.remote.link import HANDSHAKE_SECONDS
from envs.remote.server import Server
from envs.remote.session import Session

_SAVE_EVERY_SECONDS = 1.0
_RESTART_SECONDS = 1.0


@dataclass
class Cache:
    endpoint: Endpoint
    store: Path
    max_bytes: int = 2_000_000_000
    environments: Sequence[str] = ()
    """Addresses to keep dialling."""
    workers: Sequence[Callable[[], Environment]] = ()
    """What makes the environment of each child process."""
    ca_file: Path | None = None
    timeout: float = 120.0
    """Seconds of silence after which an environment counts as lost."""
    audit: Audit = field(default_factory=Audit)

    async def serve(self) -> None:
        """Until cancelled."""
        async with self.running():
            await asyncio.Future()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Server]:
        configured = list(map(self._endpoint, self.environments))
        self._tasks: set[asyncio.Task[None]] = set()
        with closing(Store(self.store, self.max_bytes)) as store:
            self._pool = Pool(Backlog(store), self.audit, self.timeout)
            server = Server(self.endpoint, self._new_handler, batched=True, heartbeats=True)
            self._pool.on_switch = server.hang_up  # learners come back, and see that the fingerprint is another
            try:
                started = [asyncio.get_running_loop().create_future() for _ in self.workers]
                for make, future in zip(self.workers, started, strict=True):
                    self._spawn(self._keep_worker(make, future))
                for endpoint in configured:
                    self._spawn(self._pool.keep(endpoint))
                self._spawn(self._keep_saving(store))
                if error := next(filter(None, await asyncio.gather(*started)), None):
                    raise error
                await self._first_contact()
                async with server.listening("The cache"):
                    yield server
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _first_contact(self) -> None:
        """Give the environments a moment to join, so that learners are not told of one that has since changed."""
        members = self._pool.members.values()
        for _ in range(int(HANDSHAKE_SECONDS * 100)):
            await asyncio.sleep(0.01)
            if all(member.state == IN_SERVICE for member in members):
                break
        if not any(member.state == IN_SERVICE for member in members):
            log.warning("No environment is in service yet, so only what is stored can be answered")

    def _new_handler(self) -> Handler:
        session = Session(Cached(self._pool))

        async def handle(request: wire.Request) -> Any:
            if isinstance(request, wire.Join):
                return self._spawn(self._pool.attend(self._endpoint(request.address)))
            if isinstance(request, wire.Stats):
                report = self._pool.backlog.store.report()
                report.environments = [member.report() for member in self._pool.members.values()]
                return report
            return await session(request)

        return handle

    async def _keep_worker(self, make: Callable[[], Environment], started: asyncio.Future[ErrandsError | None]) -> None:
        """A worker that dies or hangs is replaced. One that cannot start at all stops the cache from starting."""
        while True:
            worker = Worker(make, self.endpoint.token)
            try:
                endpoint = await worker.endpoint()
                if not started.done():
                    started.set_result(None)
                await self._pool.attend(endpoint)
            except ErrandsError as error:
                if not started.done():
                    return started.set_result(error)
                log.warning("A worker could not be restarted: %s", error)
            finally:
                await worker.stop()
            await asyncio.sleep(_RESTART_SECONDS)

    async def _keep_saving(self, store: Store) -> None:
        saved = repr(store.counts)
        while True:
            await asyncio.sleep(_SAVE_EVERY_SECONDS)
            try:
                if saved != (saved := repr(store.counts)):
                    store.save()
            except ErrandsError as error:
                log.warning("%s", error)

    def _endpoint(self, address: str) -> Endpoint:
        return Endpoint.to_call(address, self.endpoint.token, self.ca_file)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
