# @package _global_
# What `python train.py` runs.
name: default
policy: factored
text: {layers: 3}
model: {hidden_size: 128, members: 2, dropout: 0.3, word_dropout: 0.15, action_hints: true}
rewards:
  recall_description: {weight: 0.1429}
  irrelevance: {weight: 0.1429}
  repetition: {weight: 0.1429}
  lcs: {weight: 0.1429}
  recall_program: {weight: 0.1429}
  executability: {weight: 0.1429}
  task_completion: {weight: 0.1429, mode: learned}
stages:
  supervised:
    epochs: 15
    batch_size: 32
    least_examples: 300
    learning_rate: 0.005
    half_life: 7
    weight_decay: 0.2
    length_power: 0.7
  irl:
    epochs: 3
    batch_size: 64
    least_examples: 300
    learning_rate: 0.0004
    half_life: 3
    samples: 6
    baseline: leave_one_out
    entropy_weight: 0.002
    supervised_weight: 0.1
    partition: per_description
    weight_every: 1
    weight_samples: 64
    weight_learning_rate: 0.03
decoding: {strategy: consensus, constraint: open, repair: true, samples: 32, batch_size: 64}
trainer: {check_val_every_n_epoch: 3}
