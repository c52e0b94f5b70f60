# @package _global_
# Learns to follow LibreOffice's help in the real application, from the environment's reward alone.
name: help_docs
data: {name: help}
env: desktop
policy: log_linear
stages:
  irl:
    epochs: 3
    batch_size: 2
    learning_rate: 0.5
    half_life: 4
    samples: 3
    baseline: leave_one_out
    max_length: 25
    entropy_weight: 0.0
decoding: {strategy: greedy, constraint: none, max_length: 25, batch_size: 4}
