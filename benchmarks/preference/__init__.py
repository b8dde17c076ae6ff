"""Fits the measure `preference`, and tests it: `fit`, `gaming`, `nonsense` and `speed`."""
