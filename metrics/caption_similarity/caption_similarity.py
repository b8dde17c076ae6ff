"""Similarity of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.hub.adapter as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.similarity.family  # From: <folder or git+URL of the simdiv repository>


class CaptionSimilarity(adapter.Module):
    family = simdiv.similarity.family.FAMILY

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Agreement among a clip's captions, or scores of predictions against references.",
            citation=adapter.CAPTION_PAPER,
            inputs_description=simdiv.caption_similarity.__doc__,
            features=[
                datasets.Features(predictions=adapter.TEXT, references=adapter.TEXTS),
                datasets.Features(predictions=adapter.TEXT, references=adapter.TEXT),
                datasets.Features(predictions=adapter.TEXTS),
            ],
        )
