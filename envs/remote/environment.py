"""An environment at the other end of a link."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from envs.commands import Command, Program
from envs.errors import EnvironmentFailure
from envs.limits import MAX_BATCH_PROGRAMS
from envs.protocol import EnvironmentInfo, Question, Verdict, World
from envs.remote import wire
from envs.remote.access import Endpoint, read_token
from envs.remote.link import HANDSHAKE_SECONDS, Link, Silent
from envs.stepping import SteppedEnvironment

_T = TypeVar("_T")
_LONGEST_PAUSE = 0.5
_OUTCOMES = list[list[wire.Outcome]]


class RemoteEnvironment(SteppedEnvironment):
    """Sends whole batches to a service that takes them, and otherwise drives it one command at a time.

    While the service is unavailable it reconnects and asks again, for up to `patience` seconds. A service that is
    silent for `timeout` seconds counts as having been unavailable for that long.
    """

    def __init__(self, endpoint: Endpoint, patience: float, timeout: float) -> None:
        self.link, self.patience = Link(endpoint, timeout), patience
        self.resets = self.commands = 0
        """How many it has sent."""
        self.settle = 0.0
        """Seconds to wait after each of them."""
        self._info: EnvironmentInfo | None = None
        self._interrupted = threading.Event()

    @property
    def info(self) -> EnvironmentInfo:
        return self._info or self._patiently(self._connected)

    @property
    def name(self) -> str:
        return self.info.name

    def validate(self, world: World) -> None:
        self.inquire(wire.Validate(world.value))

    def open_world(self, world: World) -> World:
        return World.of(self.inquire(wire.OpenWorld(world.value)))

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        return self.inquire(wire.Enablers(world.value, program, index))

    def inquire(self, request: wire.Inquiry) -> Any:
        return self._patiently(partial(self._call, request, list[Command] if type(request) is wire.Enablers else Any))

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        return self.check_many([Question(world, prefix, candidates, changes, observation)])[0]

    def check_many(self, questions: Sequence[Question]) -> list[list[Verdict]]:
        if questions and self._takes_batches():
            return self._in_batches(questions)
        # In this order a program comes just before those that extend it, which then need no reset.
        answers: dict[int, list[Verdict]] = {}
        for index in sorted(range(len(questions)), key=lambda index: _place(questions[index])):
            world, prefix, candidates, changes, observation = questions[index]
            stepwise = partial(super().check, world, prefix, candidates, changes=changes, observation=observation)
            answers[index] = self._patiently(stepwise)
        return [answers[index] for index in range(len(questions))]

    def reset(self, world: Any) -> None:
        self.resets += 1
        self._call(wire.Reset(world))
        self._interrupted.wait(self.settle)

    def execute(self, command: Command) -> str | None:
        self.commands += 1
        reason = self.link.call(wire.Execute(command), wire.Executed).reason
        self._interrupted.wait(self.settle)
        return reason

    def changes(self) -> Any:
        return self.link.call(wire.Observe(changes=True), wire.Observed).changes

    def observe(self) -> Any:
        return self.link.call(wire.Observe(observation=True), wire.Observed).observation

    def release(self) -> None:
        self.link.close()

    def interrupt(self) -> None:
        """From another thread, end its waiting for good."""
        self._interrupted.set()
        self.link.interrupt()

    def _takes_batches(self) -> bool:
        if not self.link.is_open:
            self._patiently(self._connected)
        return self.link.batched

    def _in_batches(self, questions: Sequence[Question]) -> list[list[Verdict]]:
        """What is too large for one message is halved."""
        try:
            if sum(len(question.candidates) for question in questions) > MAX_BATCH_PROGRAMS:
                raise wire.TooLarge
            checks = [wire.Check(one.world.value, one.prefix, tuple(one.candidates), *one[3:]) for one in questions]
            answers = self._patiently(partial(self._call, wire.Batch(checks), _OUTCOMES))
        except wire.TooLarge:
            if half := len(questions) // 2:
                return self._in_batches(questions[:half]) + self._in_batches(questions[half:])
            candidates = questions[0].candidates
            if not (half := len(candidates) // 2):
                raise
            parts = (questions[0]._replace(candidates=part) for part in (candidates[:half], candidates[half:]))
            return [[verdict for part in parts for verdict in self._in_batches([part])[0]]]
        if len(answers) != len(questions) or not all(map(_fits, questions, answers)):
            raise EnvironmentFailure(f"{self.link.endpoint.address} gave verdicts that do not fit the programs")
        return [[outcome.verdict() for outcome in outcomes] for outcomes in answers]

    def _call(self, request: wire.Request, shape: Any = Any) -> Any:
        self._connected()
        return self.link.call(request, shape)

    def _connected(self) -> EnvironmentInfo:
        if self._info is None or not self.link.is_open:
            self.position = None
            self._open_link()
            info = self.link.call(wire.Info(), EnvironmentInfo)
            if self._info and info.fingerprint != self._info.fingerprint:
                self.close()
                raise EnvironmentFailure(
                    f"{self.link.endpoint.address} now serves another environment: its fingerprint was "
                    f"{self._info.fingerprint[:12]} and is {info.fingerprint[:12]}"
                )
            self._info, self.grammar = self._info or info, info.grammar
        return self._info

    def _open_link(self) -> None:
        self.link.open()

    def _patiently(self, action: Callable[[], _T]) -> _T:
        since, pause = None, 0.01
        while True:
            try:
                return action()
            except wire.Unavailable as error:
                self.close()
                if not self.patience:
                    raise
                since = since or monotonic() - (error.seconds if isinstance(error, Silent) else 0)
                left = max(since, self.link.last_progress) + self.patience - monotonic()
                if left <= 0 or self._interrupted.wait(min(pause, left)):
                    place = self.link.endpoint.address
                    raise wire.Unavailable(f"Gave up on {place} after {self.patience:g} s: {error}") from error
                pause = min(1.5 * pause, _LONGEST_PAUSE)


def _place(question: Question) -> tuple[str, Program]:
    return question.world.key, (*question.prefix, *question.candidates[:1])


def _fits(question: Question, outcomes: list[wire.Outcome]) -> bool:
    """There is one for each candidate, and the prefix fails for all of them at one step or for none."""
    steps, last = {outcome.fail_index for outcome in outcomes}, len(question.prefix)
    return len(outcomes) == len(question.candidates) and (
        steps <= {None, last} or (len(steps) == 1 and steps.pop() in range(last))
    )


def connect(
    address: str, token_file: str | None = None, ca_file: str | None = None, patience: float = 300.0
) -> RemoteEnvironment:
    """The environment or cache at `HOST:PORT` or `unix:PATH`. It connects at its first use, and again after `close`."""
    endpoint = Endpoint.to_call(address, read_token(token_file), ca_file)
    return RemoteEnvironment(endpoint, patience, timeout=max(patience, HANDSHAKE_SECONDS))
