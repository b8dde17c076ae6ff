"""Lexical diversity of captions, as an evaluate module."""

import datasets
import simdiv  # From: <folder or git+URL of the simdiv repository>

TEXT = datasets.Value("string")


class LexicalDiversity(simdiv.EvaluateModule):
    """How varied the words of a set of captions are: TTR, MATTR, MTLD, HD-D and distinct-n."""

    computes = "lexical_diversity"
    shapes = (
        {"predictions": TEXT},
        {"predictions": datasets.List(TEXT)},
    )
