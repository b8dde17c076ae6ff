"""Lexical diversity (Martín-Morató and Mesaros 2021, section 3.1)."""
