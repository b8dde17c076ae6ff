"""Semantic textual similarity within and across languages, as an evaluate module."""

import datasets
import evaluate
import simdiv.integrations.evaluate_module as adapter  # From: <folder or git+URL of the simdiv repository>
import simdiv.scoring.cross_lingual_sts  # From: <folder or git+URL of the simdiv repository>


class CrossLingualSts(adapter.Module):
    family = simdiv.scoring.cross_lingual_sts.FAMILY

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Correlation of a scorer's sentence similarities with people's, for each language pair.",
            citation=adapter.STS_PAPER,
            inputs_description=simdiv.cross_lingual_sts.__doc__,
            features=[
                datasets.Features(predictions=adapter.TEXTS, references=adapter.NUMBER, language_pairs=adapter.TEXT),
                datasets.Features(predictions=adapter.TEXTS, references=adapter.NUMBER),
                datasets.Features(predictions=adapter.NUMBER, references=adapter.NUMBER, language_pairs=adapter.TEXT),
                datasets.Features(predictions=adapter.NUMBER, references=adapter.NUMBER),
            ],
        )
