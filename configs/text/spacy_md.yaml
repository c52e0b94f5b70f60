name: spacy_md
