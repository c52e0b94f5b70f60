"""The data module: examples with their text features, in batches that do not depend on the number of devices."""

import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import msgspec
import numpy as np
from pytorch_lightning import LightningDataModule
from pytorch_lightning.utilities import rank_zero_only

from configs.schema import Config
from datamodules.batch import Batches, Tasks
from datamodules.corpus import Corpus
from datamodules.corpus.splitting import overlap
from datamodules.describer import Describer
from datamodules.text import TextSource
from envs.client import Client
from envs.commands import Command
from envs.errors import InputError
from envs.example import Example
from envs.protocol import Capability, Environment, World

_EXPERTS_TRIED = 200


class TaskDataModule(LightningDataModule):
    """Serves `train` and one split to score. Each is read on first use, and `test` only if it is asked for.

    Downloads and features are made under file locks, so they are made once however many processes want them.
    """

    def __init__(
        self, config: Config, corpus: Corpus, environment: Environment, contextual: Callable[[], bool]
    ) -> None:
        """`contextual` says whether the policy needs words in context. It is asked only if text is described."""
        super().__init__()
        self.config = config
        self.corpus = corpus
        self.environment = environment
        self._contextual = contextual

    @cached_property
    def describe(self) -> Describer:
        return Describer(self.config.text, self.environment.info.catalogue or self.objects, self._contextual())

    @property
    def text(self) -> TextSource:
        return self.describe.source

    @cached_property
    def labelled(self) -> list[Example]:
        return self._with_programs("train", self._train_bounds[0])

    @cached_property
    def unlabelled(self) -> list[Example]:
        start, stop = self._train_bounds
        return self.corpus.examples("train", self.environment, start=start, stop=stop, programs=False)

    @cached_property
    def inventory(self) -> list[Command]:
        """The commands that a policy may choose among, in sorted order."""
        examples = list(self.labelled)
        if self.config.data.inventory == "all_splits":
            examples += self.corpus.examples("train", self.environment, start=self._train_bounds[1])
            for split in set(self.corpus.splits) - {"train"}:
                examples += self.corpus.examples(split, self.environment)
        return sorted({command.bare() for example in examples for command in example.program or ()})

    @cached_property
    def train(self) -> Tasks:
        """The labelled examples, then the unlabelled ones."""
        examples = [*self.labelled, *self.unlabelled]
        if self.config.data.name == "files":
            _tell(*self._training_notes())
        return self.describe(examples, self.objects)

    @cached_property
    def scored(self) -> Tasks:
        """The split that `split` names."""
        return self.to_score(self.config.split)

    def to_score(self, split: str) -> Tasks:
        examples = self.with_experts(split)
        if split != "train" and "train" in self.corpus.splits:
            self._check_overlap(split)
        return self.describe(examples)

    def with_experts(self, split: str) -> list[Example]:
        """The examples that a split is scored on. This loads no text model."""
        return self.labelled if split == "train" else self._with_programs(split)

    def digests(self) -> dict[str, str]:
        """A hash of each input to training, by a name that can be shown to a person."""
        return {
            "training examples": examples_digest(self.train.examples),
            "validation examples": examples_digest(self.scored.examples),
            "command inventory": hashlib.sha256(msgspec.json.encode(self.inventory)).hexdigest(),
            "scenes or catalogue": hashlib.sha256(self.environment.info.fingerprint.encode()).hexdigest(),
            "text model": hashlib.sha256(self.text.fingerprint.encode()).hexdigest(),
        }

    def setup(self, stage: str) -> None:
        """Read what the stage needs. Called before further processes start, it reports malformed data just once."""
        for part in ("train", "scored") if stage == "fit" else ("scored",):
            getattr(self, part)

    def train_dataloader(self) -> Batches:
        """This epoch's batches. Their order follows from the seed, the stage and the epoch within the stage."""
        assert self.trainer is not None
        stage = self.config.stages.at(self.trainer.current_epoch)
        count = len(self.labelled if stage.name == "supervised" else self.train.examples)
        random = np.random.default_rng([self.config.seed, *stage.key])
        order = np.concatenate([random.permutation(count) for _ in range(max(1, stage.config.least_examples // count))])
        return Batches(self.train, order, stage.config.batch_size, self.trainer.global_rank, self.trainer.world_size)

    def val_dataloader(self) -> Batches:
        assert self.trainer is not None
        order = np.arange(len(self.scored.examples))
        size = self.config.decoding.batch_size
        return Batches(self.scored, order, size, self.trainer.global_rank, self.trainer.world_size)

    @cached_property
    def objects(self) -> list[str]:
        """The catalogue, and whatever else the inventory names."""
        used = (name for command in self.inventory for name in command.arguments)
        return sorted({*self.environment.info.catalogue, *used})

    @cached_property
    def arities(self) -> dict[str, int]:
        """Each action as it is printed, and its number of arguments: the grammar's, or else the inventory's."""
        if (declared := self.environment.info.grammar.arities) is not None:
            return dict(declared)
        arities: dict[str, int] = {}
        for action, arguments, _ in self.inventory:
            if arities.setdefault(action, len(arguments)) != len(arguments):
                raise InputError(
                    f"policy={self.config.policy} needs one number of arguments for each action, and '{action}' has "
                    f"{arities[action]} or {len(arguments)}. Use policy=lstm."
                )
        return arities

    @cached_property
    def _train_bounds(self) -> tuple[int, int]:
        """Where the labelled examples end in `train`, and where the unlabelled ones do."""
        self._require("train")
        data, size = self.config.data, self.corpus.size("train")
        most = size - self.corpus.unlabelled
        labelled = data.train_size if isinstance(data.train_size, int) else most
        if labelled > most:
            raise InputError(f"data.train_size is {labelled}, but the train split has {most} examples to learn from.")
        if data.unlabelled_size is not None and labelled + data.unlabelled_size > size:
            raise InputError(
                f"data.unlabelled_size is {data.unlabelled_size}, but the train split has {size - labelled} examples "
                f"after the {labelled} labelled ones. Lower it or data.train_size."
            )
        return labelled, size if data.unlabelled_size is None else labelled + data.unlabelled_size

    def _with_programs(self, split: str, stop: int | None = None) -> list[Example]:
        self._require(split)
        examples = self.corpus.examples(split, self.environment, stop=stop)
        for index, example in enumerate(examples):
            if not example.program:
                place = self.corpus.rows(split)[index].place
                raise InputError(f"{place}: the example '{example.id}' of the {split} split has no program.")
        return examples

    def _require(self, split: str) -> None:
        if not self.corpus.size(split):
            raise InputError(f"The data has no {split} examples.")

    def _check_overlap(self, split: str) -> None:
        """A split that Errands draws never overlaps. One that the user gives is theirs, and is used as it is."""
        if pairs := overlap(self.corpus.rows(split), self.corpus.rows("train")):
            _tell(
                f"Warning: scores will be too high. Descriptions of {split} that are also in train: {len(pairs):,}, as",
                *(f"  {row.place} and {other.place}" for row, other in pairs[:5]),
                "`errands data inspect --all` lists them all.",
            )

    def _training_notes(self) -> Iterator[str]:
        used = len(self.labelled) + len(self.unlabelled)
        yield f"Training on {len(self.labelled):,} examples with programs and {len(self.unlabelled):,} without."
        yield from self.corpus.notes()
        if left := self.corpus.size("train") - used:
            yield f"data.train_size and data.unlabelled_size leave out {left:,} more."
        if self.unlabelled and not self.config.stages.irl.epochs:
            yield "Those without programs go unused, as stages.irl.epochs is 0."
        if self.environment.info.judges and Capability.FORKS in self.environment.info.capabilities:
            sample = self.labelled[:: -(-len(self.labelled) // _EXPERTS_TRIED)]
            worlds, programs = [e.world or World.of(None) for e in sample], [e.program or () for e in sample]
            if failed := sum(not verdict.executable for verdict in Client(self.environment, 0).run(worlds, programs)):
                yield f"Of {len(sample):,} experts tried, {failed:,} do not execute. `errands data inspect` says why."


@rank_zero_only
def _tell(*notes: str) -> None:
    print(*notes, sep="\n", file=sys.stderr)


def examples_digest(examples: Sequence[Example]) -> str:
    content = msgspec.json.encode([(e.id, e.description, e.program, e.world and e.world.key) for e in examples])
    return hashlib.sha256(content).hexdigest()
