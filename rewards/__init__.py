"""Reward components, their weighted sum and the MaxEnt weight update."""
