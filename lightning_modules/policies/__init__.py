"""Policies: models that propose and score commands."""
