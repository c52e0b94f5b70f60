"""A deterministic simulator of one person in an apartment."""
