# @package _global_
# "RL (LCS + exec)".
defaults: [paper_irl, _self_]
name: paper_rl_lcs_exec
rewards:
  recall_description: {mode: measured}
  irrelevance: {mode: measured}
  repetition: {mode: measured}
  lcs: {mode: fixed, weight: 0.5}
  recall_program: {mode: measured}
  executability: {mode: fixed, weight: 0.5}
