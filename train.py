"""The same as `errands train`."""

from errands.cli import main

if __name__ == "__main__":
    main("train")
