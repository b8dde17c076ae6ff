"""Minimum-Bayes-risk re-ranking against pycocoevalcap's CIDEr-D, pair by pair."""

import random
from collections.abc import Iterator

import numpy as np
from pycocoevalcap.cider.cider_scorer import CiderScorer, cook_test

import simdiv
from benchmarks import data
from benchmarks.lexical_jobs import ptb
from benchmarks.timing import Job

_ITEMS, _CANDIDATES = 1000, 32


def jobs() -> Iterator[Job]:
    """As samples of one model would, an item's candidates share phrases: each joins halves of two of its captions."""
    rng, lists = random.Random(0), []
    for clip, *predictions in list(zip(data.clotho("evaluation"), *data.systems().values(), strict=True))[:_ITEMS]:
        real = [caption.split() for caption in (*clip, *predictions)]
        halves = (rng.choices(real, k=2) for _ in range(_CANDIDATES))
        lists.append([" ".join(one[: len(one) // 2] + other[len(other) // 2 :]) for one, other in halves])
    tokenised = [list(map(ptb, row)) for row in lists]
    work = f"`consensus`, {_ITEMS:,} items of {_CANDIDATES} candidates"
    yield Job(work, "pycocoevalcap", lambda: simdiv.consensus(lists), lambda: _pair_by_pair(tokenised), runs=(3, 1))


def _pair_by_pair(lists: list[list[str]]) -> list[int]:
    """Each candidate's n-grams are counted once, and the IDF is fitted once."""
    fitted, winners = CiderScorer(), []
    fitted.crefs = [list(map(cook_test, row)) for row in lists]
    fitted.compute_doc_freq()
    for row in fitted.crefs:
        scorer = CiderScorer()
        scorer.document_frequency = fitted.document_frequency
        pairs = [(one, [other]) for one in row for other in row if other is not one]
        # It takes the corpus's size from the number of references, and scores as many items as it has predictions.
        scorer.ctest, scorer.crefs = [one for one, _ in pairs], [others for _, others in pairs]
        scorer.crefs += [[]] * (len(lists) - len(pairs))
        winners.append(int(np.reshape(scorer.compute_cider(), (len(row), -1)).sum(axis=1).round(9).argmax()))
    return winners
