"""Vocabulary bias of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.integrations.evaluate_module as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.scoring.vocab_bias  # From: <folder or git+URL of the simdiv repository>


class VocabBias(adapter.Module):
    family = simdiv.scoring.vocab_bias.FAMILY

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
