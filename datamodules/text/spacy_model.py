"""The tagger and word vectors of an installed spaCy model."""

import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import metadata
from typing import TYPE_CHECKING

import numpy as np

from datamodules.text.models import Reading
from datamodules.text.quiet import first_line
from envs.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language


class SpacyModel:
    """A description's nouns are the lemmas of the words that the model tags as nouns."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._advice = f"Install it with: {sys.executable} -m spacy download {name}"
        try:
            self.fingerprint = f"spacy {name} {metadata.version(name)}"
        except metadata.PackageNotFoundError:
            raise InputError(f"The spaCy model '{name}' is not installed. {self._advice}") from None

    def read(self, descriptions: Sequence[str], catalogue: Sequence[str]) -> list[Reading]:
        return [
            Reading(
                [token.lower_ for token in document],
                [token.lemma_.lower() or token.lower_ for token in document if token.pos_ in ("NOUN", "PROPN")],
            )
            for document in self._pipeline.pipe(descriptions)
        ]

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        vocabulary = self._pipeline.vocab
        if not vocabulary.vectors_length:
            raise InputError(f"The spaCy model '{self._name}' has no word vectors. Choose one that does in text.model.")
        vectors = [vocabulary.get_vector(word) for word in words]
        return np.array(vectors, dtype=np.float32).reshape(len(words), vocabulary.vectors_length)

    @cached_property
    def _pipeline(self) -> "Language":
        import spacy

        try:
            pipeline = spacy.load(self._name, exclude=["parser", "senter", "ner"])
        except (AttributeError, ImportError, OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the spaCy model '{self._name}': {first_line(error)}. {self._advice}"
            ) from error
        pipeline.max_length = sys.maxsize  # the default guards the memory of the parser and the entity recogniser
        return pipeline
