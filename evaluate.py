"""The same as `errands evaluate`."""

from errands.cli import main

if __name__ == "__main__":
    main("evaluate")
