"""Word vectors and nouns for descriptions, computed once and cached by content."""

from datamodules.text.features import TextFeatures, similar_objects
from datamodules.text.source import TextSource

__all__ = ["TextFeatures", "TextSource", "similar_objects"]
