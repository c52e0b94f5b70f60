"""Train models that turn an instruction into a program that runs."""
