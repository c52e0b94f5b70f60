"""Carrying out a new instruction on the desktop, with a screenshot of each step."""

import json
import re
import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from configs.schema import Config
from datamodules.corpus.checks import Checks
from datamodules.help import sentences
from datamodules.storage import write_text
from datamodules.text.words import clean
from envs.commands import Command, Program
from envs.desktop import Desktop
from envs.desktop.view import GRAMMAR
from envs.desktop.worlds import named_world
from envs.errors import InputError
from envs.protocol import Verdict, World
from errands.answers import Answer
from errands.following import following_module
from errands.runs import RunFolder
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.following.episode import follow
from lightning_modules.following.screen import Screen
from rewards.spans import words

_MOST_WORDS = 200
_LIST_MARK = re.compile(r"(?:^|(?<=[.!?] ))(?:\d+[.)]|[-*\N{BULLET}]) ")


@dataclass(frozen=True)
class Performance(Answer):
    folder: str
    """Holds `commands.txt`, `answer.json`, and a screenshot at the start and after each command."""
    skipped: list[str]
    """The sentences that led to no command."""

    def __str__(self) -> str:
        notes = [f"No command for: {sentence}" for sentence in self.skipped]
        return "\n".join(
            [*([super().__str__()] if self.program else []), *notes, f"Commands and screenshots: {self.folder}"]
        )


def instruction_sentences(text: str) -> list[str]:
    """Without the numbers or bullets of a list."""
    found = [sentence for line in text.splitlines() for sentence in sentences(_LIST_MARK.sub("", clean(line)))]
    for sentence in found:
        if len(words(sentence).split()) > _MOST_WORDS:
            raise InputError(f"The sentence '{sentence:.40}...' has over {_MOST_WORDS} words. Split it into steps.")
    return found


class _Photographer:
    """Goes to the desktop itself, since a cached answer leaves nothing to photograph."""

    def __init__(self, desktop: Desktop, folder: Path) -> None:
        self.desktop, self.folder = desktop, folder

    def check(
        self, world: World, prefix: Program, candidates: Sequence[Command], *, observation: bool = False
    ) -> list[Verdict]:
        verdicts = self.desktop.check(world, prefix, candidates, observation=observation)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.desktop.screenshot(self.folder / f"{len(prefix):02}.png")
        return verdicts


class Performer:
    """A help-following run's best checkpoint. Each instruction starts in a fresh, sandboxed application."""

    def __init__(self, folder: RunFolder, config: Config) -> None:
        if config.backend.name != "local" or config.env != "desktop":
            raise InputError("Screenshots are taken on this machine, so prediction needs env=desktop backend=local.")
        self._module = following_module(config, read_checkpoint(folder.best))

    def predict(
        self, text: Any, *, scene: Any = None, world: Any = None, alternatives: int = 0, out: str | Path | None = None
    ) -> Any:
        """The `Performance` of one instruction, or of each of a list.

        Args:
            scene: A desktop world by name, such as `calc` or `writer.table`. The default is `writer`.
            world: In place of that, a desktop world.
            out: An empty or new folder for the results. By default, a new one under `predictions`.
        """
        if alternatives or (scene is not None and world is not None):
            raise InputError("On the desktop there are no alternatives, and a scene and a world exclude each other.")
        checks = Checks(self._module.environment.client.environment)
        place = checks.world(world, "Cannot use this world") if world else named_world(scene or "writer")
        given = [text] if isinstance(text, str) else list(text)
        texts = [checks.description(one, f"instruction {number}") for number, one in enumerate(given, 1)]
        parts = list(map(instruction_sentences, texts))
        root = Path(out or Path("predictions", f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}"))
        if root.is_file() or any(root.glob("*")):
            raise InputError(f"{root} is not an empty folder. Choose another.")
        folders = [root] if len(texts) == 1 else [root / str(number + 1) for number in range(len(texts))]
        done = [
            self._perform(one, split, place, folder) for one, split, folder in zip(texts, parts, folders, strict=True)
        ]
        return done[0] if isinstance(text, str) else done

    def _perform(self, text: str, parts: list[str], world: World, folder: Path) -> Performance:
        module = self._module
        with closing(Desktop()) as desktop:
            screen = Screen(_Photographer(desktop, folder), world)
            episode = follow(module.policy, module.model, screen, parts, module.config.decoding.max_length)
        program = [GRAMMAR.write(step.command) for step in episode.steps]
        answer = Performance(
            description=text,
            program=program,
            executable=episode.reason is None,
            reason=episode.reason,
            assumed=[],
            matched=any(step.match for step in episode.steps),
            complete=not episode.cut_short,
            score=None,
            alternatives=[],
            folder=str(folder),
            skipped=[part for part, commands in zip(parts, episode.commands, strict=True) if not commands],
        )
        write_text(folder / "commands.txt", "".join(f"{line}\n" for line in program))
        write_text(folder / "answer.json", json.dumps(asdict(answer), indent=2, ensure_ascii=False) + "\n")
        return answer
