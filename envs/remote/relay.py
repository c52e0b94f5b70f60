"""`errands env relay`: an agent in a machine that is rolled back at every reset, as one steady environment."""

from dataclasses import replace
from typing import Any

from envs.protocol import Capability, EnvironmentInfo
from envs.remote import wire
from envs.remote.access import Endpoint
from envs.remote.environment import RemoteEnvironment
from envs.remote.link import call_once


class Relay(RemoteEnvironment):
    """Each connection to the agent begins with a restore, and each reset takes a new connection.

    So nothing from before a reset is read after it, and an agent that has died or hangs is brought back.
    """

    def __init__(self, agent: Endpoint, reset_service: Endpoint, patience: float, timeout: float) -> None:
        super().__init__(agent, patience, timeout)
        self._reset_service = reset_service
        self._used = False

    @property
    def info(self) -> EnvironmentInfo:
        """Given only while the agent can be reached, so that a cache does not take up a relay that has none."""
        info = self._patiently(self._connected)
        return replace(info, capabilities=info.capabilities - {Capability.FORKS})

    @property
    def name(self) -> str:
        return "relay"

    def reset(self, world: Any) -> None:
        if self._used:
            self.link.close()
        try:
            super().reset(world)
        finally:
            self._used = True

    def _takes_batches(self) -> bool:
        return False

    def _open_link(self) -> None:
        call_once(self._reset_service, wire.Restore(), timeout=self.link.timeout)
        self._used = False
        self._patiently(self.link.open)
