name: help_docs
data:
  name: help
  root: null
  splits: null
  train: null
  val: null
  test: null
  val_share: 0.1
  split_seed: 0
  scene: null
  train_size: null
  unlabelled_size: 0
  inventory: train
text:
  name: encoder
  model: null
  threshold: null
  layers: 1
env: desktop
backend:
  name: local
  address: null
  token_file: null
  ca_file: null
  patience: 300.0
  cache_size: 200000
policy: log_linear
model:
  hidden_size: 100
  dropout: 0.0
  word_dropout: 0.0
  members: 1
  action_hints: false
  neighbours: 1
  language_model: google/flan-t5-small
  look_ahead: true
  exploration: 200
rewards:
  recall_description:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  irrelevance:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  repetition:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  lcs:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  recall_program:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  executability:
    weight: 0.16666666666666666
    mode: learned
    scale: null
    source: null
  task_completion:
    weight: 0.16666666666666666
    mode: 'off'
    scale: null
    source: null
stages:
  supervised:
    epochs: 0
    batch_size: 256
    least_examples: 0
    learning_rate: 0.001
    half_life: null
    weight_decay: 0.0
    focal_gamma: 0.0
    length_power: 0.0
  irl:
    epochs: 3
    batch_size: 2
    least_examples: 0
    learning_rate: 0.5
    half_life: 4.0
    weight_decay: 0.0
    samples: 3
    least_programs: 0
    baseline: leave_one_out
    max_length: 25
    entropy_weight: 0.0
    supervised_weight: 0.0
    scale_floor: 0.05
    weight_every: 5
    weight_samples: null
    partition: pooled
    weight_learning_rate: 0.01
decoding:
  strategy: greedy
  constraint: none
  beam_width: 3
  samples: 32
  repair: false
  rerank: 0.0
  max_length: 25
  check_budget: 1000
  batch_size: 4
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
    upload_checkpoint: false
seed: 42
run_dir: null
resume: false
init_from: null
rewards_from: null
trust_code: false
split: val
out: null
predictions: null
