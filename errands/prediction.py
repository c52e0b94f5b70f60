"""Turning new instructions into programs with a trained run."""

from typing import Any, overload

import numpy as np
import torch
from torch.nn import functional

from configs.schema import Config
from datamodules.batch import Batch, Batches
from datamodules.corpus.checks import Checks
from datamodules.describer import Describer
from envs.client import Client
from envs.errors import InputError
from envs.example import Example
from envs.household import Household
from envs.household.reading import read_json
from envs.protocol import Capability, Verdict, World
from errands import assembly
from errands.answers import Answer
from errands.environments import environment_of, require_capabilities
from errands.runs import ENVIRONMENT, NAMES, RunFolder
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.decoding.search import search


class Predictor:
    """A run's best checkpoint on the CPU, with the run's own copy of the scenes. Instructions are never stored."""

    def __init__(self, folder: RunFolder, config: Config) -> None:
        checkpoint = read_checkpoint(folder.best)
        self._decoding = config.decoding
        self._policy = assembly.saved_policy(config, checkpoint).eval()
        self._reward = assembly.saved_reward(config, checkpoint)
        environment = environment_of(config, lambda: folder.path / ENVIRONMENT)
        require_capabilities(config, environment.info, {})
        self._client = Client(environment)
        household = config.env == "household"
        scenes = Household(folder.path / ENVIRONMENT).scenes if household else []
        self.scenes = sorted(scenes, key=lambda scene: scene != config.data.scene)
        """The household's scenes that `predict` can use. The first is the default."""
        names = environment.info.catalogue if household else read_json(folder.path / NAMES, list[str])
        self._describe = Describer(config.text, names, self._policy.needs_context, store=False)
        bare_actions = [action for action, arity in (environment.info.grammar.arities or {}).items() if not arity]
        self._known = self._describe.source.embed([*names, *bare_actions])
        folder.require_text_model(self._describe.source.probe())
        self._describe([Example("", "Load every model now.")])

    @overload
    def predict(self, text: str, *, scene: Any = None, world: Any = None, alternatives: int = 0) -> Answer: ...

    @overload
    def predict(
        self, text: list[str], *, scene: Any = None, world: Any = None, alternatives: int = 0
    ) -> list[Answer]: ...

    def predict(self, text: Any, *, scene: Any = None, world: Any = None, alternatives: int = 0) -> Any:
        """The answer to one instruction, or to each of a list.

        Args:
            scene: A scene's number or name. Programs run in its open world.
            world: In place of that, a world as it stands: for the household, `{"scene": ..., "preconditions": [...]}`.
            alternatives: The most further programs to give.
        """
        if scene is not None and world is not None:
            raise InputError("Give a scene or a world, not both: a world names its own scene.")
        if alternatives < 0:
            raise InputError("The number of alternatives cannot be negative.")
        if scene is not None and not self.scenes:
            raise InputError("Only the household has scenes. Give a world.")
        checks = Checks(self._client.environment)
        if world is None and self.scenes:
            world = {"scene": self.scenes[0] if scene is None else scene, "open": True}
        place = checks.world(world, "Cannot use this world")
        texts = [text] if isinstance(text, str) else list(text)
        examples = [
            Example(str(number), checks.description(one, f"instruction {number}"), world=place)
            for number, one in enumerate(texts, 1)
        ]
        # Descriptions of similar length share a batch, so that little of it is padding.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        answers: dict[int, Answer] = {}
        for start in range(0, len(order), size := self._decoding.batch_size):
            chunk = order[start : start + size]
            (batch,) = Batches(self._describe([examples[index] for index in chunk]), np.arange(len(chunk)), size)
            answers.update(zip(chunk, self._answer(batch, place, alternatives), strict=True))
        return answers[0] if isinstance(text, str) else [answers[index] for index in range(len(texts))]

    @torch.inference_mode()
    def _answer(self, batch: Batch, world: World, alternatives: int) -> list[Answer]:
        found = search(self._policy, batch, self._decoding, self._client, self._reward, 1 + alternatives)
        cosines = functional.normalize(batch.vectors) @ functional.normalize(batch.vectors.new_tensor(self._known)).T
        similar = (cosines.amax(1) > self._describe.threshold)[batch.tokens].split(batch.lengths.tolist())
        answers = []
        for example, nouns, words, (best, *others) in zip(batch.examples, batch.nouns, similar, found, strict=True):
            matched = any(nouns.values()) or bool(words.any())
            rest = [self._explain(example, other, world, matched, []) for other in others]
            answers.append(self._explain(example, best, world, matched, rest))
        return answers

    def _explain(self, example: Example, found: Prediction, world: World, matched: bool, rest: list[Answer]) -> Answer:
        info = self._client.info
        changes = Capability.CHANGES in info.capabilities
        verdict = self._client.run([world], [found.program], changes)[0] if info.judges else Verdict()
        return Answer(
            description=example.description,
            program=list(map(info.grammar.write, found.program)),
            executable=verdict.executable if info.judges else None,
            reason=verdict.reason,
            assumed=list((verdict.changes or {}).get("assumed", ())),
            matched=matched,
            complete=found.ending is Ending.END,
            score=found.score if matched else None,
            alternatives=rest,
        )
