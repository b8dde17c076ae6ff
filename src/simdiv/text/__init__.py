"""Text as integers: tokenisers, lemmas, stop words, the corpus and its n-grams."""
