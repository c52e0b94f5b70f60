# @package _global_
# Pre-train on 70 programs, then fine-tune on every description with the components that need no expert or world.
defaults: [paper_irl, _self_]
name: paper_semi_supervised
data: {train_size: 70, unlabelled_size: null}
rewards:
  recall_description: {mode: learned, weight: 0.3333}
  irrelevance: {mode: learned, weight: 0.3333}
  repetition: {mode: learned, weight: 0.3333}
  lcs: {mode: measured}
  recall_program: {mode: measured}
  executability: {mode: measured}
