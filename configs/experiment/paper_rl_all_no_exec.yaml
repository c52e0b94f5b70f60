# @package _global_
# "RL (All - Exec.)": equal, fixed weights.
defaults: [paper_irl, _self_]
name: paper_rl_all_no_exec
rewards:
  recall_description: {mode: fixed, weight: 0.2}
  irrelevance: {mode: fixed, weight: 0.2}
  repetition: {mode: fixed, weight: 0.2}
  lcs: {mode: fixed, weight: 0.2}
  recall_program: {mode: fixed, weight: 0.2}
  executability: {mode: measured}
