"""Policies, decoding, metrics, callbacks and the module that trains them."""
