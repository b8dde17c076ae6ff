"""`cross_lingual_sts`: its options, inputs and result."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, number_distinct
from simdiv.core.errors import InputError
from simdiv.core.inputs import as_ids, as_list, as_numbers, as_text_rows, as_texts
from simdiv.core.options import ModelOptions
from simdiv.measures.sts.correlations import correlations, require_usable, resampled, shared_items
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.measures.sts.scorers import DEFAULT_MODEL, Groups, Scored, score_pairs
from simdiv.scoring.runner import Family, Rows
from simdiv.stats.bootstrap import interval, paired_p_value
from simdiv.stats.measurement import Measurement, Result


@dataclass(frozen=True, kw_only=True)
class StsOptions(ModelOptions):
    scorer: Any = None
    baseline: Any = None
    prompt: str | None = None


def cross_lingual_sts(predictions: Any, references: Any = None, language_pairs: Any = None, **options: Any) -> Result:
    """How well similarity scores agree with people's, within and across languages.

    Args:
        predictions: scores, or [sentence1, sentence2] pairs for the scorer.
        references: gold scores.
        language_pairs: one such as "cs-en" for each item, or one for all.
        item_ids: marks the rows that are translations of one item, if the language pairs list them in other orders.
        scorer: a sentence-transformers model (name, folder or object), "bow", a `simdiv.WordVectorScorer`, or a
            function from two lists of sentences to scores. By default, paraphrase-multilingual-MiniLM-L12-v2.
        prompt: the name of one of the model's prompts, or text to put before each sentence.
        baseline, baseline_scores: a second scorer, or its scores. Adds `<key>_difference` and a paired `<key>_p`.
        device: picked automatically. precision: "exact" or "fast".
        details: adds each pair's score. confidence: adds bootstrap intervals, such as 0.95.

    Returns:
        `pearson` and `spearman`, pooled. With language pairs also `pearson_cs-en` and so on, `pearson_monolingual`
        and `pearson_crosslingual`, and the same for `spearman`. With word vectors, `oov_rate`.
    """
    inputs = {"predictions": predictions, "references": references, "language_pairs": language_pairs}
    return FAMILY.run(inputs | options)


def _check(predictions: Any, references: Any, language_pairs: Any, item_ids: Any, baseline_scores: Any) -> Rows:
    rows = {"predictions": _scores_or_pairs(predictions), "references": as_numbers("references", references)}
    if language_pairs is not None:
        given = [language_pairs] * len(rows["predictions"]) if isinstance(language_pairs, str) else language_pairs
        names = as_texts("language_pairs", given)
        spelt = {name: "-".join(split_pair(name)) for name in set(names)}
        rows["language_pairs"] = [spelt[name] for name in names]
    if item_ids is not None:
        rows["item_ids"] = as_ids("item_ids", item_ids)
    if baseline_scores is not None:
        rows["baseline_scores"] = as_numbers("baseline_scores", baseline_scores)
    return rows


def _scores_or_pairs(predictions: Any) -> list[Any]:
    rows = as_list("predictions", predictions)
    if not any(
        isinstance(row, str) or (isinstance(row, Sized) and getattr(row, "ndim", 1) and len(row) > 1)
        for row in rows[:1]
    ):
        return as_numbers("predictions", rows)
    pairs = as_text_rows("predictions", rows)
    for index, pair in enumerate(pairs):
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"predictions[{index}] must be a pair [sentence1, sentence2].")
    return pairs


def _measure(rows: Rows, options: StsOptions) -> Result:
    gold = np.array(rows["references"])
    pairs, pair_of_row = number_distinct(rows.get("language_pairs") or [None] * len(gold))
    groups: Groups = {pair: (pair_of_row == number).nonzero()[0] for number, pair in enumerate(pairs)}
    require_usable("references", gold, groups)
    scored, baseline = _scored(rows, groups, options)

    def observed(side: str, scores: Floats) -> dict[str, float]:
        require_usable(side, scores, groups)
        whole = correlations(scores, gold, groups, np.ones((1, len(gold))))
        return {key: float(value[0]) for key, value in whole.items()}

    values = observed("predictions", scored.scores)
    measurement = Measurement("cross_lingual_sts", scored.settings, values | scored.values)
    measurement.evidence = lambda: {"scores": scored.scores.tolist()}
    if baseline or options.confidence is not None:
        items = shared_items(gold, groups, rows.get("item_ids"))
        samples = resampled(scored.scores, gold, groups, items, options)
        if baseline:
            measurement.settings |= {f"baseline_{name}": value for name, value in baseline.settings.items()}
            measurement.settings |= {"resamples": options.resamples, "seed": options.seed}
            other_samples = resampled(baseline.scores, gold, groups, items, options)
            for key, other in observed("baseline_scores", baseline.scores).items():
                samples[f"{key}_difference"] = differences = samples[key] - other_samples[key]
                measurement.values[f"{key}_difference"] = values[key] - other
                measurement.values[f"{key}_p"] = paired_p_value(values[key] - other, differences)
        if options.confidence is not None:
            for key, drawn in samples.items():
                measurement.values[f"{key}_low"], measurement.values[f"{key}_high"] = interval(
                    drawn, options.confidence
                )
    return measurement.result(options)


def _scored(rows: Rows, groups: Groups, options: StsOptions) -> tuple[Scored, Scored | None]:
    """The scores to evaluate, and those to test them against."""
    predictions, baseline = rows["predictions"], None
    if "baseline_scores" in rows:
        if options.baseline is not None:
            raise InputError("Give baseline or baseline_scores, not both.")
        baseline = Scored(np.array(rows["baseline_scores"]), {"scorer": "precomputed"})
    if isinstance(predictions[0], float):
        if options.baseline is not None:
            raise InputError(
                "baseline needs pairs of sentences to score. With precomputed scores, use baseline_scores."
            )
        return Scored(np.array(predictions), {"scorer": "precomputed"}), baseline
    first, second = map(list, zip(*predictions, strict=True))
    if options.baseline is not None:
        baseline = score_pairs(options.baseline, first, second, groups, options, None)
    scorer = DEFAULT_MODEL if options.scorer is None else options.scorer
    return score_pairs(scorer, first, second, groups, options, options.prompt), baseline


FAMILY = Family(
    ("predictions", "references", "language_pairs"), StsOptions, _check, _measure, ("item_ids", "baseline_scores")
)
