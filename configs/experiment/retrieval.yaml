# @package _global_
# The program of the nearest training description. For their consensus: model.neighbours=10 decoding.strategy=consensus
name: retrieval
policy: retrieval
decoding: {strategy: greedy, constraint: none, max_length: 1000}
