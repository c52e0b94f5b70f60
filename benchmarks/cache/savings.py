"""The resets and commands of a real training run, counted by the environment that gets them."""

from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.cache.serving import serving
from benchmarks.cache.simulated import COMMAND_SECONDS, RESET_SECONDS, SPEC
from benchmarks.processes import run_python
from benchmarks.rows import Row


def savings(folder: Path) -> Iterator[Row]:
    """The default recipe on the starter corpus, with re-checks off. Every run must end with the same parameters."""
    log = folder / "steps"
    weights: list[dict[str, torch.Tensor]] = []

    def train(work: str, *settings: str) -> Row:
        log.write_bytes(b"")
        run = folder / f"run-{len(weights)}"
        common = f"run_dir={run}", "logger.wandb.mode=disabled", "trainer.accelerator=cpu"
        run_python("-m", "errands", "train", *common, *settings, SIMULATED_LOG=str(log))
        weights.append(torch.load(run / "checkpoints" / "last.ckpt", weights_only=True)["state_dict"])
        same = all(torch.equal(tensor, weights[0][name]) for name, tensor in weights[-1].items())
        resets, commands = map(log.read_bytes().count, (b"r", b"c"))
        hours = (resets * RESET_SECONDS + commands * COMMAND_SECONDS) / 3600
        text = f"{resets:,} resets, {commands:,} commands: {hours:,.1f} simulated hours"
        row = Row(f"A training run {work}", text)
        return row._replace(target="the same parameters", met=same) if len(weights) > 1 else row

    yield train("with no cache", f"env={SPEC}", "backend.cache_size=0")
    for state in ("cold", "warm"):
        with serving(
            folder / "savings", "--workers=1", f"--env={SPEC}", "--recheck=0", SIMULATED_LOG=str(log)
        ) as cache:
            yield train(f"through a {state} cache", "backend=remote", f"backend.address={cache.address}")
