"""Vocabulary bias (Martín-Morató and Mesaros 2021, section 3.2)."""
