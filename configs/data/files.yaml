name: files
unlabelled_size: null
