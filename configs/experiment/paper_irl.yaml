# @package _global_
# "IRL: All" of Ghosh and Srivastava (2021), on which the other rows build. docs/departures.md gives what differs.
name: paper_irl
data: {inventory: all_splits}
policy: lstm
model: {hidden_size: 100, dropout: 0.3, word_dropout: 0.2}
stages:
  supervised: {epochs: 100, batch_size: 256, learning_rate: 0.003, focal_gamma: 3.5}
  irl:
    epochs: 80
    batch_size: 256
    learning_rate: 0.001
    samples: 2
    least_programs: 512
    baseline: leave_one_out
    entropy_weight: 0.002
    weight_every: 5
    weight_learning_rate: 0.02
decoding: {strategy: beam, beam_width: 3, constraint: none, max_length: 30}
trainer: {check_val_every_n_epoch: 5}
