# @package _global_
# A few seconds through every part of training, to try out a machine or a change.
name: debug
model: {hidden_size: 32, dropout: 0.1, word_dropout: 0.1}
stages:
  supervised: {epochs: 2, batch_size: 32, learning_rate: 0.01}
  irl: {epochs: 2, batch_size: 32, weight_every: 1}
