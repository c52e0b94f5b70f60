"""The stated limits on input. Anything past them is refused, never truncated."""

MAX_DESCRIPTION_WORDS = 2_000
MAX_PROGRAM_COMMANDS = 1_000
MAX_SCENE_NODES = 20_000
