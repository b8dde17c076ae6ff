"""Lexical diversity of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.hub.adapter as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.diversity.family  # From: <folder or git+URL of the simdiv repository>


class LexicalDiversity(adapter.Module):
    family = simdiv.diversity.family.FAMILY

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="How varied the words of a set of captions are: TTR, MATTR, MTLD, HD-D and distinct-n.",
            citation=adapter.CAPTION_PAPER,
            inputs_description=simdiv.lexical_diversity.__doc__,
            features=[
                datasets.Features(predictions=adapter.TEXT),
                datasets.Features(predictions=adapter.TEXTS),
            ],
        )
