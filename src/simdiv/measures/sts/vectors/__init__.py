"""Sentence similarity from word vectors that a linear mapping has brought into one space."""
