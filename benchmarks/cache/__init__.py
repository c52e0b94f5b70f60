"""Speed and savings of the shared cache: `python -m benchmarks.cache`."""
