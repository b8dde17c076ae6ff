"""Vocabulary bias of captions, as an evaluate module."""

import datasets
import simdiv  # From: <folder or git+URL of the simdiv repository>

TEXT = datasets.Value("string")


class VocabBias(simdiv.EvaluateModule):
    """How far captions echo the hints that their writers were shown."""

    computes = "vocab_bias"
    shapes = (
        {"predictions": TEXT, "hints": datasets.List(TEXT)},
        {"predictions": datasets.List(TEXT), "hints": datasets.List(TEXT)},
    )
