# @package _global_
# "RL (All)": equal, fixed weights.
defaults: [paper_irl, _self_]
name: paper_rl_all
rewards:
  recall_description: {mode: fixed, weight: 0.1667}
  irrelevance: {mode: fixed, weight: 0.1667}
  repetition: {mode: fixed, weight: 0.1667}
  lcs: {mode: fixed, weight: 0.1667}
  recall_program: {mode: fixed, weight: 0.1667}
  executability: {mode: fixed, weight: 0.1667}
