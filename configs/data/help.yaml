name: help
