"""Environments behind a socket: the wire protocol, its client, and the services that speak it."""

from envs.remote.environment import connect

__all__ = ["connect"]
