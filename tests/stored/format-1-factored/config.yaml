name: debug
data:
  name: starter
  root: null
  splits: null
  train_size: 3
  unlabelled_size: 0
  inventory: train
text:
  name: encoder
  model: null
  threshold: null
env: household
backend:
  name: local
  cache_size: 200000
policy: factored
model:
  hidden_size: 4
  dropout: 0.1
  word_dropout: 0.1
  members: 1
  neighbours: 1
  language_model: google/flan-t5-small
rewards:
  recall_description:
    weight: 0.16666666666666666
    mode: learned
  irrelevance:
    weight: 0.16666666666666666
    mode: learned
  repetition:
    weight: 0.16666666666666666
    mode: learned
  lcs:
    weight: 0.16666666666666666
    mode: learned
  recall_program:
    weight: 0.16666666666666666
    mode: learned
  executability:
    weight: 0.16666666666666666
    mode: learned
  task_completion:
    weight: 0.16666666666666666
    mode: 'off'
stages:
  supervised:
    epochs: 2
    batch_size: 3
    least_examples: 90
    learning_rate: 0.01
    half_life: null
    weight_decay: 0.0
    focal_gamma: 0.0
  irl:
    epochs: 1
    batch_size: 32
    least_examples: 0
    learning_rate: 0.001
    half_life: null
    weight_decay: 0.0
    samples: 1
    least_programs: 0
    baseline: greedy
    max_length: 20
    entropy_weight: 0.005
    supervised_weight: 0.0
    scale_floor: 0.05
    weight_every: 1
    weight_samples: null
    partition: pooled
    weight_learning_rate: 0.01
decoding:
  strategy: consensus
  constraint: open
  beam_width: 3
  samples: 4
  repair: false
  rerank: 0.0
  max_length: 30
  check_budget: 1000
  batch_size: 256
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  gradient_clip_val: null
  accumulate_grad_batches: 1
  check_val_every_n_epoch: 1
  max_steps: -1
  max_time: null
  limit_train_batches: null
  limit_val_batches: null
  num_sanity_val_steps: 0
  gradient_clip_algorithm: null
  benchmark: null
  enable_model_summary: false
  deterministic: null
  detect_anomaly: false
  enable_progress_bar: true
  profiler: null
logger:
  wandb:
    project: errands
    entity: null
    name: null
    tags: []
    mode: disabled
    upload_text: false
seed: 42
run_dir: runs/format-1-factored
resume: false
init_from: null
split: val
out: null
