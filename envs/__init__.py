"""Commands, programs and the environments that run them. Nothing here imports torch."""
