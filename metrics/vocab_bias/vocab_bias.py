"""Vocabulary bias of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.hub.adapter as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.bias.family  # From: <folder or git+URL of the simdiv repository>


class VocabBias(adapter.Module):
    family = simdiv.bias.family.FAMILY

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="How far captions echo the hints that their writers were shown.",
            citation=adapter.CAPTION_PAPER,
            inputs_description=simdiv.vocab_bias.__doc__,
            features=[
                datasets.Features(predictions=adapter.TEXT, hints=adapter.TEXTS),
                datasets.Features(predictions=adapter.TEXTS, hints=adapter.TEXTS),
            ],
        )
