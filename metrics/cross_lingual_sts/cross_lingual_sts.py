"""Semantic textual similarity within and across languages, as an evaluate module."""

import datasets
import simdiv  # From: <folder or git+URL of the simdiv repository>

TEXT = datasets.Value("string")
NUMBER = datasets.Value("float64")


class CrossLingualSts(simdiv.EvaluateModule):
    """Correlation of a scorer's sentence similarities with people's, for each language pair."""

    computes = "cross_lingual_sts"
    shapes = (
        {"predictions": datasets.List(TEXT), "references": NUMBER, "language_pairs": TEXT},
        {"predictions": datasets.List(TEXT), "references": NUMBER},
        {"predictions": NUMBER, "references": NUMBER, "language_pairs": TEXT},
        {"predictions": NUMBER, "references": NUMBER},
    )
