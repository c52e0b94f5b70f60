# @package _global_
# Fine-tunes a pretrained T5, and is meant for a GPU. T5 overflows in 16-mixed precision, so use bf16-mixed.
name: language_model
policy: language_model
model: {language_model: google/flan-t5-small, dropout: 0.1}
stages:
  supervised: {epochs: 30, batch_size: 16, learning_rate: 0.0005, half_life: 10, weight_decay: 0.01}
  irl:
    epochs: 10
    batch_size: 16
    learning_rate: 0.00005
    samples: 4
    baseline: leave_one_out
    entropy_weight: 0.002
    supervised_weight: 0.01
    weight_every: 1
    weight_learning_rate: 0.02
decoding: {strategy: beam, constraint: open, batch_size: 32}
trainer: {gradient_clip_val: 1.0, check_val_every_n_epoch: 2}
