# @package _global_
# "IRL: All" of Ghosh and Srivastava (2021), on which the other rows build. docs/departures.md gives what differs.
data: {inventory: all_splits}
policy: lstm
model: {hidden_size: 100, dropout: 0.3, word_dropout: 0.2}
stages:
  supervised: {epochs: 50, batch_size: 256, learning_rate: 0.003, focal_gamma: 3.5}
  irl: {epochs: 60, batch_size: 256, learning_rate: 0.001, entropy_weight: 0.005, weight_learning_rate: 0.02}
decoding: {strategy: beam, beam_width: 3, constraint: none}
trainer: {check_val_every_n_epoch: 5}
