"""Semantic textual similarity within and across languages (Hercig and Král 2021)."""
