"""Corpus readers, text features and the data module that serves them."""
