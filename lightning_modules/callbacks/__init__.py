"""Callbacks: the environment, the record of a run, and what a person sees meanwhile."""
