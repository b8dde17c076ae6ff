"""What to take out of a dataset: near-duplicates, templates and junk."""
