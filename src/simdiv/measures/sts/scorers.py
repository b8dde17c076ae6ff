"""Scores pairs of sentences with whatever the caller named as the scorer."""

import math
import os
import sys
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, Ints
from simdiv.core.errors import InputError, undefined, warn
from simdiv.core.inputs import as_numbers
from simdiv.core.options import ModelOptions
from simdiv.core.store import SHARED
from simdiv.text.words import UNSPACED_CHARACTER, folded

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Groups = dict[str | None, Ints]  # the rows of each language pair


@dataclass(frozen=True, eq=False)
class Scored:
    scores: Floats
    settings: dict[str, object]  # for the signature
    values: dict[str, float] = field(default_factory=dict)  # for the result


def score_pairs(
    scorer: Any, first: list[str], second: list[str], groups: Groups, options: ModelOptions, prompt: str | None
) -> Scored:
    if isinstance(scorer, str) and scorer == "bow":
        return Scored(np.array(list(map(bag_of_words, first, second))), {"scorer": "bow"})
    if isinstance(scorer, str | os.PathLike) or _is_instance(scorer, "sentence_transformers", "SentenceTransformer"):
        from simdiv.encoders.sentences import sentence_encoder

        encoder = sentence_encoder(scorer, options.device, options.precision, prompt)
        settings = {"scorer": encoder.name, "prompt": encoder.prompt or None, "precision": encoder.precision}
        return Scored(encoder.cosines(first, second, SHARED), dict(settings))
    if _is_instance(scorer, "simdiv.measures.sts.vectors.scorer", "WordVectorScorer"):
        return _by_word_vectors(scorer, first, second, groups)
    if callable(scorer):
        return _by_function(scorer, first, second)
    raise InputError(
        "scorer must be a model's name or folder, a SentenceTransformer, 'bow', a WordVectorScorer or a function, "
        f"not a {type(scorer).__name__}."
    )


def bag_of_words(first: str, second: str) -> float:
    """SemEval's baseline: the cosine of two sets of tokens."""
    one, other = _treebank_tokens(first), _treebank_tokens(second)
    return len(one & other) / math.sqrt(len(one) * len(other)) if one and other else 0.0


@lru_cache(maxsize=1 << 14)
def _treebank_tokens(sentence: str) -> frozenset[str]:
    from nltk.tokenize import TreebankWordTokenizer

    return frozenset(TreebankWordTokenizer().tokenize(UNSPACED_CHARACTER.sub(r" \g<0> ", folded(sentence))))


def _by_word_vectors(scorer: Any, first: list[str], second: list[str], groups: Groups) -> Scored:
    if len(groups) > 1 and scorer.languages is None:
        raise InputError("With several language pairs the scorer must know its own: pass languages='de-en' to it.")
    scores, counts = np.empty(len(first)), np.zeros(2, int)
    for pair, rows in groups.items():
        sides = [first[row] for row in rows], [second[row] for row in rows]
        scores[rows] = scorer(*sides, pair)
        counts += scorer.count_words(*sides, pair)
    rate = float(counts[0] / counts[1]) if counts[1] else undefined("oov_rate", "the sentences hold no words.")
    if rate > 0.5:
        warn(f"{rate:.0%} of the words have no vector. Are the sentences in the languages, and the order, expected?")
    return Scored(scores, scorer.settings(), {"oov_rate": rate})


def _by_function(scorer: Callable[..., Any], first: list[str], second: list[str]) -> Scored:
    name = getattr(scorer, "__name__", type(scorer).__name__)
    returned = scorer(first, second)
    if not isinstance(returned, Sized) or getattr(returned, "ndim", 1) == 0 or len(returned) != len(first):
        raise InputError(f"The scorer {name} gets two lists of {len(first)} sentences, and must return as many scores.")
    return Scored(np.array(as_numbers(f"the scores of {name}", returned)), {"scorer": f"function({name})"})


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: if it is not loaded, nothing is an instance of its class."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
