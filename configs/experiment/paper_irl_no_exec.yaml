# @package _global_
# "IRL: All - Exec.".
defaults: [paper_irl, _self_]
name: paper_irl_no_exec
rewards:
  recall_description: {mode: learned, weight: 0.2}
  irrelevance: {mode: learned, weight: 0.2}
  repetition: {mode: learned, weight: 0.2}
  lcs: {mode: learned, weight: 0.2}
  recall_program: {mode: learned, weight: 0.2}
  executability: {mode: measured}
