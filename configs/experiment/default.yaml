# @package _global_
# What `python train.py` runs.
model: {dropout: 0.3, word_dropout: 0.2}
stages:
  supervised: {epochs: 40, batch_size: 64, learning_rate: 0.003, focal_gamma: 3.5}
  irl: {epochs: 20, batch_size: 64, learning_rate: 0.0005, samples: 4, baseline: leave_one_out, weight_every: 1}
trainer: {check_val_every_n_epoch: 2}
