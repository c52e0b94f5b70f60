# @package _global_
# What `python train.py` runs.
name: default
model: {dropout: 0.3, word_dropout: 0.2}
stages:
  supervised: {epochs: 50, batch_size: 64, learning_rate: 0.003, focal_gamma: 3.5}
  irl:
    epochs: 30
    batch_size: 128
    learning_rate: 0.001
    samples: 4
    baseline: leave_one_out
    entropy_weight: 0.002
    weight_every: 2
    weight_learning_rate: 0.02
trainer: {check_val_every_n_epoch: 2}
