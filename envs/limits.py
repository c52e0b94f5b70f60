"""The stated limits on input. Anything past them is refused, never truncated."""

MAX_DESCRIPTION_WORDS = 2_000
MAX_PROGRAM_COMMANDS = 1_000
MAX_SCENE_NODES = 20_000
MAX_MESSAGE_BYTES = 16_000_000
MAX_BATCH_PROGRAMS = 4_096
"""In one message. Clients split larger batches."""
