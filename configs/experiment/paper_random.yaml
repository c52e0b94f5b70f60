# @package _global_
# "Random": commands drawn uniformly from the inventory.
defaults: [paper_irl, _self_]
name: paper_random
policy: random
stages:
  supervised: {epochs: 0}
  irl: {epochs: 0}
decoding: {strategy: greedy}
