"""The callback through which a module reaches its environment."""

from collections.abc import Sequence
from dataclasses import astuple

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from envs.client import Client
from envs.commands import Command, Program
from envs.protocol import EnvironmentInfo, Verdict, World


class EnvironmentCallback(Callback):
    """Issues the checks that a module asks for to a cached client, counts them, and closes the client at the end."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._reported = astuple(client.stats)

    @property
    def info(self) -> EnvironmentInfo:
        return self.client.info

    def open_world(self, world: World) -> World:
        return self.client.open_world(world)

    def check(
        self, world: World, prefix: Program, candidates: Sequence[Command], *, observation: bool = False
    ) -> list[Verdict]:
        return self.client.check(world, prefix, candidates, observation=observation)

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        return self.client.enablers(world, program, index)

    def run(self, worlds: Sequence[World], programs: Sequence[Program], changes: bool = False) -> list[Verdict]:
        return self.client.run(worlds, programs, changes)

    def drain(self, trainer: Trainer) -> dict[str, float]:
        """Count, latency and hit rate over all devices since the last call. Every device must call it."""
        totals = astuple(self.client.stats)
        recent = [now - before for now, before in zip(totals, self._reported, strict=True)]
        self._reported = totals
        local = torch.tensor(recent, dtype=torch.float64, device=trainer.strategy.root_device)
        checks, hits, seconds = trainer.strategy.reduce(local, reduce_op="sum").tolist()
        if not checks:
            return {"checks": 0}
        return {"checks": round(checks), "cache_hit_rate": hits / checks, "latency_ms": 1000 * seconds / checks}

    def teardown(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.client.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self.client.close()
