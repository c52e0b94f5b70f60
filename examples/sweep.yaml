# A W&B sweep over the default recipe:
#   wandb sweep --project errands examples/sweep.yaml
#   wandb agent ENTITY/errands/SWEEP_ID
# Each parameter is a setting of `errands train`. Settings that do not vary, such as data=files, go in `command`.
name: errands-default-recipe
program: errands
command: ["${env}", "${program}", train, "${args_no_hyphens}"]
method: bayes
run_cap: 20
metric: {name: best/mean_lcs, goal: maximize}
parameters:
  model.dropout: {distribution: uniform, min: 0.1, max: 0.5}
  model.hidden_size: {values: [64, 128, 256]}
  stages.supervised.learning_rate: {distribution: log_uniform_values, min: 0.001, max: 0.01}
  stages.irl.learning_rate: {distribution: log_uniform_values, min: 0.00003, max: 0.003}
  stages.irl.entropy_weight: {values: [0.0, 0.002, 0.01]}
