"""Users' files and tables, read into captions, predictions or pairs of sentences."""
