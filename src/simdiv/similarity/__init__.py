"""Similarity of captions, to each other or to references."""
