"""Turning a policy and a batch into programs."""
