"""From examples to all that a policy and the rewards need to know of their text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from configs.schema import TextConfig
from datamodules.batch import Tasks
from datamodules.text import TextSource, similar_objects
from envs.example import Example


class Describer:
    """`contextual` adds each word's vector within its sentence. With `store` off, no text is written to the cache."""

    def __init__(self, config: TextConfig, catalogue: Sequence[str], contextual: bool, store: bool = True) -> None:
        self.source = TextSource(config.name, config.model, store=store)
        self.threshold = config.threshold or self.source.default_threshold
        self.catalogue = catalogue
        self.contextual = contextual
        self.layers = config.layers

    def __call__(self, examples: Sequence[Example], objects: Sequence[str] | None = None) -> Tasks:
        """Nouns are matched with `objects`, or else with the catalogue."""
        descriptions = [example.description for example in examples]
        features = self.source.describe(descriptions, self.catalogue)
        vectors = self._catalogue_vectors if objects is None else self.source.embed(objects)
        nouns = similar_objects(features, self.catalogue if objects is None else objects, vectors, self.threshold)
        context = self.source.in_context(descriptions, self.layers) if self.contextual else None
        return Tasks(examples, features.vectors, features.tokens, nouns, context)

    @cached_property
    def _catalogue_vectors(self) -> np.ndarray:
        return self.source.embed(self.catalogue)
