"""The default policy, which chooses a command's objects and action separately."""
