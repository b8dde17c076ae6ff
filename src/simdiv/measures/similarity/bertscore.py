"""BERTScore (Zhang et al. 2020): each token's best cosine in the other caption, averaged; the best over references."""

import csv
import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from simdiv.core.arrays import Floats, Ints, ratio
from simdiv.core.errors import InputError, warn
from simdiv.core.store import SHARED
from simdiv.measures.batches import Agreement, Batch, Scoring
from simdiv.measures.options import SimilarityOptions
from simdiv.stats.statistic import Statistic

if TYPE_CHECKING:
    from simdiv.encoders.base import Encoded
    from simdiv.encoders.tokens import TokenEncoder

ON_REQUEST = True  # its default model is 1.4 GB
_KEYS = ("bertscore_precision", "bertscore_recall", "bertscore_f1")
_IDF_BLOCK = 10_000


def bertscore(sentences: "list[Encoded]", left: Ints, right: Ints, token_weights: Floats) -> Floats:
    """Precision, recall and F1 of each pair, by greedy matching."""
    weights = [ratio(own := token_weights[sentence.ids], own.sum(keepdims=True)) for sentence in sentences]
    scores = np.empty((len(left), 3))
    for pair, (one, other) in enumerate(zip(left.tolist(), right.tolist(), strict=True)):
        cosines = sentences[one].vectors @ sentences[other].vectors.T
        scores[pair, :2] = cosines.max(axis=1) @ weights[one], cosines.max(axis=0) @ weights[other]
    precision, recall = scores[:, :2].clip(-1, 1, out=scores[:, :2]).T
    scores[:, 2] = ratio(2 * precision * recall, precision + recall, otherwise=0.0)
    return scores


def agree(batch: Agreement) -> dict[str, Floats]:
    return {"bertscore_f1": _pair_scores(batch)[:, 2]}


def score(batch: Scoring) -> dict[str, Statistic]:
    best = np.fmax.reduceat(_pair_scores(batch), batch.pair_offsets[:-1])
    return {key: Statistic.mean(column) for key, column in zip(_KEYS, best.T, strict=True)}


def token_matches(one: str, other: str, options: SimilarityOptions) -> dict[str, Any]:
    """The cosine of each token of one caption with each of the other's, without the start and end markers."""
    encoder = _encoder(options)
    sides = encoder.encode([one, other], SHARED, passing=frozenset((one, other)))
    weights = _uniform_weights(encoder)
    kept = [weights[side.ids].nonzero()[0] for side in sides]
    rows, columns = (
        [encoder.tokenizer.decode([side.ids[place]]).strip() for place in places]
        for side, places in zip(sides, kept, strict=True)
    )
    return {"rows": rows, "columns": columns, "cosines": (sides[0].vectors[kept[0]] @ sides[1].vectors[kept[1]].T)}


def _pair_scores(batch: Batch) -> Floats:
    options = batch.options
    encoder = _encoder(options)
    batch.settings |= {
        "bertscore": encoder.name,
        "layer": encoder.layer,
        "idf": options.bertscore_idf,
        "rescale": options.bertscore_rescale and options.language,
        "bertscore_precision": encoder.precision,
    }
    baseline = _baseline(encoder, options.language) if options.bertscore_rescale else np.zeros(3)
    weights = _idf_weights(encoder, batch.right_texts) if options.bertscore_idf else _uniform_weights(encoder)
    matching: Callable[..., Floats] = partial(bertscore, token_weights=weights)
    compare = partial(encoder.compare, score=matching, store=SHARED, left_is_passing=isinstance(batch, Scoring))
    scores = batch.on_texts(lambda left, right: (compare(left, right) - baseline) / (1 - baseline))
    if np.isnan(scores).any():
        warn("bertscore is undefined for captions whose tokens are all in every reference, since their IDF is 0.")
    return scores


def _encoder(options: SimilarityOptions) -> "TokenEncoder":
    from bert_score.utils import model2layers

    from simdiv.encoders.tokens import token_encoder

    if not isinstance(options.bertscore_model, str | os.PathLike):
        raise InputError(f"bertscore_model must be a name or a folder, not a {type(options.bertscore_model).__name__}.")
    name, layer = os.fspath(options.bertscore_model), options.bertscore_layer
    if layer is None:
        layer = next((model2layers[known] for known in _short_names(name) if known in model2layers), None)
    encoder = token_encoder(name, layer, options.device, options.precision)
    if layer is None:
        warn(f"bert-score names no best layer for {name}, so its last is used. Choose one with bertscore_layer.")
    return encoder


def _short_names(name: str) -> tuple[str, str]:
    """bert-score's tables know `FacebookAI/roberta-large`, or a folder of that name, as `roberta-large`."""
    return name, name.rstrip("/").rpartition("/")[2]


def _uniform_weights(encoder: "TokenEncoder") -> Floats:
    tokenizer = encoder.tokenizer
    weights = np.ones(len(tokenizer))
    weights[[marker for marker in (tokenizer.cls_token_id, tokenizer.sep_token_id) if marker is not None]] = 0
    return weights


def _idf_weights(encoder: "TokenEncoder", documents: list[str]) -> Floats:
    counts: Counter[int] = Counter()
    for start in range(0, len(documents), _IDF_BLOCK):
        counts.update(chain.from_iterable(map(set, encoder.token_ids(documents[start : start + _IDF_BLOCK]))))
    frequencies = np.zeros(len(encoder.tokenizer))
    frequencies[list(counts)] = list(counts.values())
    return np.log((len(documents) + 1) / (frequencies + 1))


def _baseline(encoder: "TokenEncoder", language: str) -> Floats:
    """The scores of random pairs of sentences, which the bert-score package lists for each layer."""
    for name in _short_names(encoder.name):
        table = files("bert_score") / "rescale_baseline" / language / f"{name}.tsv"
        if table.is_file():
            rows = list(csv.reader(table.read_text("utf-8").splitlines()))
            return np.array(rows[encoder.layer + 1][1:], float)
    raise InputError(f"bert-score has no rescaling baseline for {encoder.name} in the language {language!r}.")
