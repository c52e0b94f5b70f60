name: word2vec
