"""A tiny policy and batch, for tests that need no corpus."""

import numpy as np
import torch

from configs.schema import ModelConfig
from datamodules.batch import Batches, Tasks
from envs.commands import Command
from envs.example import Example
from envs.protocol import World
from lightning_modules.policies.lstm import LstmPolicy

INVENTORY = [Command("walk", ("kitchen",)), Command("find", ("fridge",)), Command("open", ("fridge",))]
CPU = torch.device("cpu")


def toy_tasks(count, seed=0):
    random = np.random.default_rng(seed)
    world = World.of({"scene": "apartment"})
    examples = [Example(str(n), f"task {n}", tuple(INVENTORY[: 1 + n % 3]), world) for n in range(count)]
    tokens = [random.integers(20, size=random.integers(1, 30)) for _ in examples]
    return Tasks(examples, random.normal(size=(20, 8)).astype("float32"), tokens, [{}] * count)


def toy_batch(count, rows=None):
    order = np.arange(count) if rows is None else np.array(rows)
    return next(iter(Batches(toy_tasks(count), order, count)))


def toy_policy(dropout=0.0, seed=0, inventory=INVENTORY):
    torch.manual_seed(seed)
    policy = LstmPolicy(ModelConfig(12, dropout, dropout), inventory, 8)
    with torch.no_grad():
        policy.output.weight.mul_(15)
    return policy


def taught_policy(inventory=INVENTORY):
    """Half-taught to give each of 40 toy tasks a random program of its own, so that searches have real choices."""
    random, policy, batch = np.random.default_rng(0), toy_policy(inventory=inventory), toy_batch(40)
    programs = [[inventory[index] for index in random.integers(3, size=random.integers(1, 5))] for _ in range(40)]
    optimiser = torch.optim.Adam(policy.parameters(), 0.02)
    for _ in range(25):
        optimiser.zero_grad()
        policy.score(policy.encode(batch), policy.coded(range(40), programs, CPU)).sum().neg().backward()
        optimiser.step()
    return policy
