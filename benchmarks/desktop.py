"""The desktop's speed and determinism: `python -m benchmarks.desktop`.

Gold programs and random walks each run twice, every time in a new sandbox. The second run comes after a further reset
of the quick kind, which only closes menus.
"""

import random
import statistics
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from time import perf_counter
from typing import Annotated, Any

import typer

from datamodules.help import documents
from datamodules.help.splits import SHARES
from envs.commands import Command
from envs.desktop import Desktop
from envs.desktop.view import CLICK, GRAMMAR, TYPE, View
from envs.desktop.worlds import named_world, world_names
from envs.errors import ErrandsError
from envs.protocol import World

WALK_LENGTH = 8


@dataclass
class Trial:
    desktop: Desktop
    resets: list[float] = field(default_factory=list)
    commands: list[float] = field(default_factory=list)
    refused: int = 0

    def run(self, world: World, commands: Iterator[Command], again: bool = False) -> tuple[list[Command], list[Any]]:
        """The commands, and the observations before, between and after them."""
        started = perf_counter()
        self.desktop.close()  # Otherwise a run that only opened menus would be undone without a restart.
        self.desktop.reset(world.value)
        self.resets.append(perf_counter() - started)
        if again:
            for menu in ("menu:Edit", "menu:Format"):
                self.desktop.execute(Command(CLICK, (menu,)))
            self.desktop.reset(world.value)
        done, seen = [], [self.desktop.observe()]
        for command in commands:
            started = perf_counter()
            self.refused += self.desktop.execute(command) is not None
            self.commands.append(perf_counter() - started)
            done.append(command)
            seen.append(self.desktop.observe())
        return done, seen

    def repeats(self, world: World, commands: Iterator[Command]) -> list[bool]:
        done, first = self.run(world, commands)
        same = [one == other for one, other in zip(first, self.run(world, iter(done), again=True)[1], strict=True)]
        if not all(same):
            print(f"differs in {world.value}: {' '.join(map(GRAMMAR.write, done[: same.index(False)]))}", flush=True)
        return same

    def walk(self, chance: random.Random) -> Iterator[Command]:
        """Go down a menu where one is open. Otherwise open one or pick any widget, with equal chances."""
        for _ in range(WALK_LENGTH):
            widgets = [widget for widget in View.of(self.desktop.observe()).widgets if widget.enabled]
            opened = [widget.id for widget in widgets if widget.role == "menu" and widget.state]
            menus = [one for one in widgets if (one.id.startswith(f"{opened[-1]}/") if opened else one.role == "menu")]
            if not widgets:
                return
            widget = chance.choice(menus if menus and (opened or chance.random() < 0.5) else widgets)
            action = chance.choice(widget.accepts)
            yield Command(action, (widget.id, "12") if action == TYPE else (widget.id,))


def main(
    gold: Annotated[int, typer.Option(min=1, help="How many gold programs, drawn at random.")] = 1000,
    walks: Annotated[int, typer.Option(min=0, help="How many random walks.")] = 20,
    seed: int = 0,
) -> None:
    chance, corpus = random.Random(seed), [document for split in SHARES for document in documents(split)]
    chosen = chance.sample(corpus, min(gold, len(corpus)))
    with closing(Desktop()) as desktop:
        trial, wandering = Trial(desktop), Trial(desktop)
        same = [one for document in chosen for one in trial.repeats(document.world, iter(document.program))]
        worlds = [named_world(chance.choice(world_names())) for _ in range(walks)]
        walked = [one for world in worlds for one in wandering.repeats(world, wandering.walk(chance))]
    rows = [
        _timing("reset", trial.resets, 2),
        _timing("command", trial.commands, 0.5),
        (f"gold commands refused, in {len(chosen)} documents: {trial.refused} (target 0)", not trial.refused),
        *(_share(name, found) for name, found in (("gold programs", same), ("random walks", walked)) if found),
    ]
    for text, met in rows:
        print(text if met else f"{text} MISSED")
    raise typer.Exit(not all(met for _, met in rows))


def _timing(name: str, seconds: list[float], target: float) -> tuple[str, bool]:
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    text = f"{name}: median {median:.2f} s, 95th percentile {slow:.2f} s of {len(seconds)} (target {target} s)"
    return text, median < target


def _share(name: str, same: list[bool]) -> tuple[str, bool]:
    share = statistics.mean(same)
    return f"observations that repeat, {name}: {sum(same)} of {len(same)}, {share:.1%} (target 99%)", share >= 0.99


if __name__ == "__main__":
    try:
        typer.run(main)
    except ErrandsError as error:
        sys.exit(f"error: {error}")
