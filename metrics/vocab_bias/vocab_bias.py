"""Vocabulary bias of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.hub.adapter as adapter
import simdiv.bias.family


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
