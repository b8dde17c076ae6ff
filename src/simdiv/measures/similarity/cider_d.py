"""CIDEr-D (Vedantam et al. 2015) as COCO has it: clipped cosines of TF-IDF vectors, with a penalty on length."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, Ints, ratio, sizes
from simdiv.core.cache import BoundedCache
from simdiv.core.errors import InputError, undefined
from simdiv.core.inputs import as_text_rows, as_tuples
from simdiv.measures.batches import Scoring
from simdiv.measures.references import ClipRows, References
from simdiv.stats.measurement import fingerprint
from simdiv.stats.statistic import Statistic
from simdiv.text.clip_index import Overlap
from simdiv.text.ngrams import MAX_ORDER, NgramCounts

_SIGMA = 6.0


class CiderCorpus:
    """The IDF of a corpus, fitted once, for `cider_corpus=`. Give one caption, or one list of them, for each clip.

    References that are among its clips, as a training batch's are, need no more preparation.
    """

    def __init__(self, clips: Any) -> None:
        self._clips = as_tuples(as_text_rows("cider_corpus", clips))
        self.references = References(self._clips, "cider_corpus")
        if not self._clips or not self.references.once(_has_idf):
            raise InputError("cider_corpus needs at least two different clips, or every IDF is 0.")
        self.references.once(_reference_vectors)
        self._rows = {clip: row for row, clip in enumerate(self._clips)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._clips,)

    @cached_property
    def name(self) -> str:
        return fingerprint(sorted(self._clips))

    def rows_of(self, clips: ClipRows) -> Ints | None:
        rows = list(map(self._rows.get, clips))
        return None if None in rows else np.array(rows)

    def idf_of(self, counts: NgramCounts) -> Floats:
        """For each entry."""
        return self.references.once(_idf)[self.references.ptb_index.counts.numbers_of(counts)[counts.grams]]


@dataclass(frozen=True, eq=False)
class _Vectors:
    """Each entry's TF-IDF weight, and one over the norm of the vector (a caption's, for one order) that it is in."""

    weights: Floats
    scales: Floats

    @classmethod
    def of(cls, counts: NgramCounts, idf: Floats) -> "_Vectors":
        weights, vector = counts.counts * idf, counts.captions * MAX_ORDER + counts.orders
        norms = np.sqrt(np.bincount(vector, weights * weights))
        return cls(weights, ratio(np.ones(len(norms)), norms, otherwise=0.0)[vector])


def cider_d(overlap: Overlap, own: _Vectors, references: _Vectors, reference_counts: Ints) -> Floats:
    mine, theirs = overlap.by_reference()
    weights = references.weights[theirs]
    cosines = np.minimum(own.weights[mine], weights) * weights * own.scales[mine] * references.scales[theirs]
    predictions, others = overlap.predictions, overlap.references.counts
    items = predictions.captions[mine]
    gaps = predictions.corpus.lengths[items] - others.corpus.lengths[others.captions[theirs]]
    penalised = cosines * np.exp(gaps * gaps / (-2 * _SIGMA**2))
    return np.bincount(items, penalised, len(reference_counts)) * (10 / MAX_ORDER) / reference_counts


def score(batch: Scoring) -> dict[str, Statistic]:
    corpus = _fitted(batch.options.cider_corpus)
    batch.settings["cider_idf"] = corpus.name if corpus else "references"
    if corpus is None:
        scores = _with_own_idf(batch.references, batch.ptb_overlap, sizes(batch.pair_offsets))
    elif (rows := corpus.rows_of(batch.clips)) is not None:
        known, offsets = corpus.references, corpus.references.captions.clip_offsets
        scores = _with_own_idf(
            known, known.ptb_index.overlap(batch.ptb_counts, rows), offsets[rows + 1] - offsets[rows]
        )
    else:
        sides = batch.ptb_counts, batch.references.ptb_index.counts
        own, references = (_Vectors.of(counts, corpus.idf_of(counts)) for counts in sides)
        scores = cider_d(batch.ptb_overlap, own, references, sizes(batch.pair_offsets))
    return {"cider_d": Statistic.mean(scores)}


def _with_own_idf(references: References, overlap: Overlap, reference_counts: Ints) -> Floats:
    if not references.once(_has_idf):
        cause = "its IDF needs a corpus of at least two different clips. Score more items, or pass cider_corpus."
        return np.full(len(reference_counts), undefined("cider_d", cause))
    own = _Vectors.of(overlap.predictions, references.once(_idf)[overlap.numbers])
    return cider_d(overlap, own, references.once(_reference_vectors), reference_counts)


def _idf(references: References) -> Floats:
    """For each n-gram, and last, at -1, for one that no clip holds."""
    index = references.ptb_index
    return np.log(index.clip_count / np.append(index.document_frequencies, 1))


def _has_idf(references: References) -> bool:
    return bool(references.once(_idf)[:-1].any())


def _reference_vectors(references: References) -> _Vectors:
    counts = references.ptb_index.counts
    return _Vectors.of(counts, references.once(_idf)[counts.grams])


_corpora: BoundedCache[CiderCorpus] = BoundedCache(2)


def _fitted(corpus: Any) -> CiderCorpus | None:
    if corpus is None or isinstance(corpus, CiderCorpus):
        return corpus
    clips = tuple(as_text_rows("cider_corpus", corpus))
    return _corpora.get_or_make(clips, lambda: CiderCorpus(clips))
