"""Plumbing that every layer shares; it knows nothing of captions or measures."""
