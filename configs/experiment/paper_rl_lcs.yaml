# @package _global_
# "RL (LCS)".
defaults: [paper_irl, _self_]
name: paper_rl_lcs
rewards:
  recall_description: {mode: measured}
  irrelevance: {mode: measured}
  repetition: {mode: measured}
  lcs: {mode: fixed, weight: 1.0}
  recall_program: {mode: measured}
  executability: {mode: measured}
