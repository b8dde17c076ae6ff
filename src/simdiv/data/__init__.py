"""Users' files and the public datasets, read into captions, predictions or pairs of sentences."""
