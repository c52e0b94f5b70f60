"""Environments that a cache runs as its own child processes."""

import asyncio
import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection

from envs.errors import EnvironmentFailure, ErrandsError
from envs.protocol import Environment
from envs.remote.access import Address, Endpoint
from envs.remote.hosting import hosting
from envs.remote.server import run_until_signalled

_GRACE_SECONDS = 10.0


class Worker:
    """`make` must survive pickling. The process ends when its pipe closes, so even a killed cache leaves none."""

    def __init__(self, make: Callable[[], Environment], token: str) -> None:
        context, self._token = multiprocessing.get_context("spawn"), token
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(make, token, theirs))
        self._process.start()
        theirs.close()

    async def endpoint(self) -> Endpoint:
        """Wait until it serves."""
        await _readable(self._pipe.fileno())
        try:
            news = self._pipe.recv()
        except EOFError:
            news = EnvironmentFailure("A worker ended before its environment was ready.")
        if isinstance(news, ErrandsError):
            raise news
        return Endpoint(news, self._token)

    async def stop(self) -> None:
        self._pipe.close()
        await asyncio.to_thread(self._process.join, _GRACE_SECONDS)
        self._process.kill()
        self._process.join()


def _work(make: Callable[[], Environment], token: str, pipe: Connection) -> None:
    async def serve() -> None:
        try:
            async with hosting(make(), Endpoint(Address("127.0.0.1", 0), token)) as server:
                pipe.send(server.endpoint.address)
                await _readable(pipe.fileno())
        except ErrandsError as error:
            pipe.send(error)

    try:
        run_until_signalled(serve())
    except (KeyboardInterrupt, BrokenPipeError):
        return  # the cache was stopped while this was starting


async def _readable(descriptor: int) -> None:
    ready, loop = asyncio.Event(), asyncio.get_running_loop()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
