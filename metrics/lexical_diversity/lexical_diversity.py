"""Lexical diversity of captions, as an evaluate module."""

import datasets
import evaluate
import simdiv.integrations.evaluate_module as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.scoring.lexical_diversity  # From: <folder or git+URL of the simdiv repository>


class LexicalDiversity(adapter.Module):
    family = simdiv.scoring.lexical_diversity.FAMILY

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
