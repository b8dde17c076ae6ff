"""Similarity of captions, as an evaluate module."""

import datasets
import simdiv  # From: <folder or git+URL of the simdiv repository>

TEXT = datasets.Value("string")


class CaptionSimilarity(simdiv.EvaluateModule):
    """Agreement among a clip's captions, or scores of predictions against references."""

    computes = "caption_similarity"
    shapes = (
        {"predictions": TEXT, "references": datasets.List(TEXT)},
        {"predictions": TEXT, "references": TEXT},
        {"predictions": datasets.List(TEXT)},
    )
