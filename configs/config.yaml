# `base` is the schema's defaults for a new run, and the saved settings for an existing one.
defaults:
  - base
  - _self_
  - optional experiment: null
  - optional data: null
  - optional text: null
  - optional backend: null
