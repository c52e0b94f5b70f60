"""`errands env verify`: the contract of an environment, and the parts of the protocol that the client never tries."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

import msgspec

from envs.contract import contract_problems, faults
from envs.example import Example
from envs.limits import MAX_MESSAGE_BYTES
from envs.protocol import Capability, Verdict, World
from envs.remote import wire
from envs.remote.environment import RemoteEnvironment
from envs.remote.link import Link


def service_problems(environment: RemoteEnvironment, examples: Sequence[Example] = ()) -> list[str]:
    """Each way in which a service breaks the contract or the protocol. It needs one connection at a time."""
    problems = contract_problems(environment, examples)
    trial = _Trial(environment, examples[0] if examples else Example("made up", ""))
    rules = {"token": trial.token, "version": trial.version, "malformed": trial.malformed, "oversized": trial.oversized}
    if not any(problem.startswith("examples") for problem in problems):
        rules["steps"] = trial.steps
    for name, rule in rules.items():
        with closing(trial.link):
            environment.close()
            problems += faults(name, rule)
    return problems


class _Trial:
    def __init__(self, environment: RemoteEnvironment, example: Example) -> None:
        self.environment, self.info, self.example = environment, environment.info, example
        self.link = Link(environment.link.endpoint, environment.link.timeout)

    def token(self) -> Iterator[str]:
        wrong = wire.Hello(wire.VERSION, f"not {len(self.link.endpoint.token)} right characters")
        yield from self._denied(wrong, "a wrong token")
        yield from self._denied(wire.Info(), "a request before 'hello'")

    def version(self) -> Iterator[str]:
        yield from self._denied(wire.Hello(0, self.link.endpoint.token), "version 0")

    def malformed(self) -> Iterator[str]:
        self.link.open()
        for line, id in ((b"this is not JSON", None), (b'{"op":"no_such_op","id":"x"}', "x")):
            if self.link.exchange(line + b"\n", id).error is None:
                yield f"the line {line.decode()} must be answered with an error"
        self.link.call(wire.Info())

    def oversized(self) -> Iterator[str]:
        self.link.open()
        with suppress(wire.Unavailable):  # it may hang up before the line has been sent
            if self.link.exchange(b"x" * (MAX_MESSAGE_BYTES + 1) + b"\n", None).error is None:
                yield f"a line of over {MAX_MESSAGE_BYTES:,} bytes must be refused"
        self.link.open()

    def steps(self) -> Iterator[str]:
        """Whatever a service prefers, reset, execute and observe must agree with its checks."""
        world, program = self.example.world or World.of(None), (self.example.program or ())[:4]
        wanted: dict[str, Any] = {
            "changes": Capability.CHANGES in self.info.capabilities,
            "observation": Capability.OBSERVATIONS in self.info.capabilities,
        }
        program = (*program, wire.NO_COMMAND)
        expected = [self.environment.check(world, program[:at], [one], **wanted)[0] for at, one in enumerate(program)]
        self.environment.close()
        self.link.open()
        self.link.call(wire.Reset(world.value))
        for command, verdict in zip(program, expected, strict=True):
            reason = self.link.call(wire.Execute(command), wire.Executed).reason
            seen = self.link.call(wire.Observe(**wanted), wire.Observed)
            if (reason is None) != verdict.executable or msgspec.structs.astuple(seen) != verdict[2:]:
                stepped = Verdict(verdict.fail_index, reason, seen.changes, seen.observation)
                yield f"executing {list(command)} gave {stepped!r:.200}, and checking it gave {verdict!r:.200}"
            if reason:
                return

    def _denied(self, request: wire.Request, what: str) -> Iterator[str]:
        self.link.dial()
        with suppress(wire.Denied):
            self.link.call(request)
            yield f"{what} must be refused, with an error of kind 'denied'"
