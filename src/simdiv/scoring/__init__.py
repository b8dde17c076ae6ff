"""The four modules as plain functions, and `Scorer`: from a caller's inputs to a result."""
