name: remote
