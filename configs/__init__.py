"""The typed configuration schema and its YAML groups."""
