"""`cross_lingual_sts`."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np

from simdiv.core.arrays import number_distinct
from simdiv.core.errors import InputError, warn
from simdiv.core.inputs import as_ids, as_list, as_numbers, as_text_rows, as_texts
from simdiv.core.keywords import given, listing
from simdiv.core.options import ModelOptions
from simdiv.core.store import Store
from simdiv.measures.pair_scorers import MULTILINGUAL_MODEL, Context, Groups, Pairs, PairScores, pair_scorer
from simdiv.measures.sts.correlations import OOV_RATE, Correlations, require_usable
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.scoring.keywords import Ids, ResultKeywords
from simdiv.scoring.module import Module
from simdiv.scoring.result import Result
from simdiv.scoring.rows import Rows
from simdiv.stats.outcome import Outcome
from simdiv.text.special_tokens import without_special_tokens


@dataclass(frozen=True, kw_only=True)
class StsOptions(ModelOptions):
    scorer: Any = None
    baseline: Any = None
    prompt: str | None = None


@listing(StsOptions)
def cross_lingual_sts(
    predictions: Iterable[float] | Iterable[Iterable[str]],
    references: Iterable[float] | None = None,
    language_pairs: str | Iterable[str] | None = None,
    *,
    ids: Ids | None = None,
    item_ids: Ids | None = None,
    scorer: Any = None,
    prompt: str | None = None,
    baseline: Any = None,
    baseline_scores: Iterable[float] | None = None,
    device: Any = None,
    precision: Literal["exact", "fast"] = "exact",
    **options: Unpack[ResultKeywords],
) -> Result:
    """How well similarity scores agree with people's, within and across languages.

    Args:
        predictions: scores, or [sentence1, sentence2] pairs for the scorer.
        references: gold scores.
        language_pairs: one such as "cs-en" for each item, or one for all.
        item_ids: marks the rows that are translations of one item, where the language pairs list them differently.
        scorer: a sentence-transformers model (a name, a folder, a `SentenceTransformer` or a `CrossEncoder`), "bow",
            a `simdiv.WordVectorScorer`, or a function from two lists of sentences to scores. By default,
            paraphrase-multilingual-MiniLM-L12-v2.
        prompt: the name of one of the model's prompts, or text to put before each sentence.
        baseline, baseline_scores: a second scorer, or its scores. Adds `<key>_difference` and a paired `<key>_p`.
        device: picked automatically. precision: "exact" or "fast".
        details: adds each pair's score. confidence: adds intervals, such as 0.95.

    Returns:
        `pearson` and `spearman`, pooled. With language pairs also `pearson_cs-en` and so on, `pearson_monolingual`
        and `pearson_crosslingual`, and the same for `spearman`. With word vectors, `oov_rate`.
    """
    return MODULE.run(given(locals()))


def _check(predictions: Any, references: Any, language_pairs: Any, item_ids: Any, baseline_scores: Any) -> Rows:
    rows = {"predictions": _scores_or_pairs(predictions), "references": as_numbers("references", references)}
    if language_pairs is not None:
        for_each = [language_pairs] * len(rows["predictions"]) if isinstance(language_pairs, str) else language_pairs
        names = as_texts("language_pairs", for_each)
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


def _measure(rows: Rows, options: StsOptions, store: Store) -> list[Outcome]:
    gold = np.array(rows["references"])
    pairs, pair_of_row = number_distinct(rows.get("language_pairs") or [None] * len(gold))
    groups: Groups = {pair: (pair_of_row == number).nonzero()[0] for number, pair in enumerate(pairs)}
    require_usable("references", gold, groups)
    sides = _scored(rows, groups, options, store)
    texts = {} if isinstance(rows["predictions"][0], float) else {"sentences": rows["predictions"]}
    outcomes = []
    for side, scored in sides.items():
        require_usable(side, scored.scores, groups)
        sample, scores = Correlations.of(scored.scores, gold, groups, rows.get("item_ids")), scored.scores.tolist()
        values, keys = sample.totals() | scored.values, (*sample.keys, OOV_RATE)
        evidence, columns = {"scores": scores.copy}, texts | {"score": scores}
        outcomes.append(Outcome(values, scored.settings, evidence, columns, keys=keys, own_sample=sample))
    if sample.widening("pearson") > 1 and (len(sides) > 1 or options.confidence is not None):
        warn(
            "The language pairs do not list the same items in one order, so intervals and tests over several of them "
            "allow for the worst case. For narrower ones, mark the translations with item_ids (--item-column)."
        )
    against = {f"baseline_{name}": value for outcome in outcomes[:-1] for name, value in outcome.settings.items()}
    return [*outcomes[:-1], replace(outcomes[-1], settings={**outcomes[-1].settings, **against})]


def _scored(rows: Rows, groups: Groups, options: StsOptions, store: Store) -> dict[str, PairScores]:
    """Any baseline's scores, and then those to evaluate."""
    predictions, sides = rows["predictions"], {}
    if "baseline_scores" in rows:
        options.refuse(["baseline"], "there are baseline_scores already.")
        sides["baseline_scores"] = PairScores(np.array(rows["baseline_scores"]), {"scorer": "precomputed"})
    if isinstance(predictions[0], float):
        reason = "it needs pairs of sentences, and these predictions are scores. A baseline's go in baseline_scores."
        options.refuse(["scorer", "prompt", "baseline"], reason)
        return sides | {"predictions": PairScores(np.array(predictions), {"scorer": "precomputed"})}
    scorer = pair_scorer(MULTILINGUAL_MODEL if options.scorer is None else options.scorer)
    if not scorer.takes_prompt:
        options.refuse(["prompt"], "only a sentence encoder takes one.")
    first, second = map(list, zip(*without_special_tokens(predictions), strict=True))
    pairs = Pairs(first, second, Context(device=options.device, precision=options.precision, store=store), groups)
    if options.baseline is not None and not sides:
        sides["baseline_scores"] = pair_scorer(options.baseline).score_pairs(pairs)
    return sides | {"predictions": scorer.score_pairs(replace(pairs, prompt=options.prompt))}


_INPUTS = ("predictions", "references", "language_pairs", "item_ids", "baseline_scores")
MODULE = Module("cross_lingual_sts", _INPUTS, StsOptions, _check, _measure)
