# @package _global_
# "MLE", run for as many updates as the fine-tuned rows, so that it is their control.
defaults: [paper_irl, _self_]
name: paper_mle
stages:
  supervised: {epochs: 180}
  irl: {epochs: 0}
