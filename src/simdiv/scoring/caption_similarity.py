"""`caption_similarity`: its inputs, its two modes and its result."""

from dataclasses import dataclass
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, segment_means, sizes
from simdiv.core.errors import InputError, undefined, unknown
from simdiv.core.inputs import as_text_rows, as_texts, as_tuples
from simdiv.measures.batches import Agreement, Batch, Scoring
from simdiv.measures.options import SimilarityOptions
from simdiv.measures.references import ClipRows
from simdiv.measures.similarity import MEASURES
from simdiv.scoring.runner import Family, Rows
from simdiv.stats.measurement import Measurement, Result
from simdiv.stats.statistic import Statistic
from simdiv.text.clips import Clips


def caption_similarity(predictions: Any, references: Any = None, **options: Any) -> Result:
    """How well a clip's captions agree, or how close predictions are to their references.

    Args:
        predictions: for agreement, one list of captions for each clip; for scoring, one caption for each item.
        references: for scoring, one caption or one list of captions for each item.
        measures: names from "bleu", "rouge_l", "cider_d", "jaccard", "sbert", "bertscore", "fluency" and
            "sbert_fluent", or "all". By default, all that apply except "bertscore".
        sbert_model, bertscore_model: a Hub name or a folder; for sBERT also a loaded model.
        bertscore_layer, bertscore_idf, bertscore_rescale: bert-score's `num_layers`, `idf` and
            `rescale_with_baseline`.
        cider_corpus: clips from which CIDEr-D takes its IDF, or a `simdiv.CiderCorpus`.
        language: "en". The fluency check is for English alone.
        device: picked automatically. precision: "exact" or "fast".
        details: adds per-item values and the names of fluency errors.
        confidence: adds bootstrap intervals, such as 0.95.

    Returns:
        Agreement: `jaccard`, `bleu_4`, `sbert` and `bertscore_f1`, each with `_std`, and `fluency_errors`.
        Scoring: `bleu_1` to `bleu_4`, `rouge_l`, `cider_d`, `jaccard`, `sbert`, `bertscore_precision`,
        `bertscore_recall`, `bertscore_f1`, `fluency_errors` and `sbert_fluent`.
    """
    return FAMILY.run({"predictions": predictions, "references": references, **options})


def measure_agreement(captions: Clips, options: SimilarityOptions) -> tuple[Measurement, dict[str, Floats]]:
    """The mean over each clip's pairs, then over clips. Also each caption's mean similarity to its clip's others."""
    measures = chosen_measures(options, "agree")
    batch = Agreement(captions, options)
    measurement = _blank(batch, "agreement", measures)
    batch.settings["tok"] = "words"
    pairs: dict[str, Floats] = {}
    for measure in measures.values():
        for key, values in measure.agree(batch).items():
            if isinstance(values, Statistic):
                measurement.add(key, values, clips=captions.clip_of_caption)
            else:
                pairs[key] = values
                measurement.add(key, Statistic.mean(segment_means(values, batch.pair_offsets)), spread=True)
    if pairs and not len(batch.left):
        undefined(f"Agreement ({', '.join(pairs)})", "no clip has two captions.")
    measurement.values["single_caption_clips"] = int(np.count_nonzero(sizes(captions.clip_offsets) < 2))
    measurement.values["empty_captions"] = int(np.count_nonzero(~batch.worded))
    batch.evidence["pairs"] = lambda: {
        key: [values[start:end].tolist() for start, end in pairwise(batch.pair_offsets.tolist())]
        for key, values in pairs.items()
    }
    return measurement, {key: batch.mean_per_caption(values) for key, values in pairs.items()}


def measure_scores(predictions: list[str], references: ClipRows, options: SimilarityOptions) -> Measurement:
    measures = chosen_measures(options, "score")
    batch = Scoring(predictions, references, options)
    measurement = _blank(batch, "scoring", measures)
    counts = set(map(len, references))
    batch.settings["refs"] = counts.pop() if len(counts) == 1 else "var"
    for measure in measures.values():
        for key, statistic in measure.score(batch).items():
            measurement.add(key, statistic)
    measurement.values["empty_predictions"] = int(np.count_nonzero(~batch.worded))
    return measurement


def chosen_measures(options: SimilarityOptions, mode: str) -> dict[str, ModuleType]:
    """In the order of `MEASURES`. `mode` is the function that they must have: `agree` or `score`."""
    obstacles = {name: _obstacle(measure, mode, options.language) for name, measure in MEASURES.items()}
    given = options.measures
    names = [] if given is None else as_texts("measures", [given] if isinstance(given, str) else given)
    if given is None or names == ["all"]:
        names = [
            name
            for name, measure in MEASURES.items()
            if not obstacles[name] and (given is not None or not hasattr(measure, "ON_REQUEST"))
        ]
    if not names:
        raise InputError(f"measures is empty. Choose from: {', '.join(MEASURES)}.")
    for name in names:
        if name not in MEASURES:
            raise unknown("measure", name, MEASURES)
        if obstacles[name]:
            raise InputError(f"The measure {name} {obstacles[name]}.")
    return {name: measure for name, measure in MEASURES.items() if name in names}


def _obstacle(measure: ModuleType, mode: str, language: str) -> str | None:
    if not hasattr(measure, mode):
        return "needs references"
    return f"is for English, not {language!r}" if language != "en" and hasattr(measure, "ENGLISH_ONLY") else None


def _blank(batch: Batch, mode: str, measures: dict[str, ModuleType]) -> Measurement:
    batch.settings |= {"mode": mode, "measures": ",".join(measures)}
    evidence = batch.evidence
    return Measurement(
        "caption_similarity", batch.settings, evidence=lambda: {name: make() for name, make in evidence.items()}
    )


@dataclass(frozen=True, kw_only=True)
class _CheckedOptions(SimilarityOptions):
    """A misspelt measure is refused at load time, before an epoch's work is lost to it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        chosen_measures(self, "score")


def _check(predictions: Any, references: Any) -> Rows:
    if references is None:
        return {"predictions": as_text_rows("predictions", predictions)}
    return {"predictions": as_texts("predictions", predictions), "references": as_text_rows("references", references)}


def _measure(rows: Rows, options: SimilarityOptions) -> Result:
    if "references" in rows:
        return measure_scores(rows["predictions"], as_tuples(rows["references"]), options).result(options)
    captions = Clips.of(rows["predictions"])
    if not captions.grouped:
        raise InputError(
            "references is missing. Give references to score these captions, "
            "or one list of captions for each clip to measure their agreement."
        )
    return measure_agreement(captions, options)[0].result(options)


FAMILY = Family(("predictions", "references"), _CheckedOptions, _check, _measure)
