"""Similarity of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.integrations.evaluate_module as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.scoring.caption_similarity  # From: <folder or git+URL of the simdiv repository>


class CaptionSimilarity(adapter.Module):
    family = simdiv.scoring.caption_similarity.FAMILY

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
