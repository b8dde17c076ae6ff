"""How far a model's captions go beyond, and draw on, those it was trained on (van Miltenburg et al. 2018)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from simdiv.core.arrays import Flags
from simdiv.core.cache import BoundedCache
from simdiv.core.errors import InputError
from simdiv.stats.measurement import fingerprint
from simdiv.text.clips import Clips
from simdiv.text.tokens import Tokens


@dataclass(frozen=True)
class Training:
    sentences: frozenset[str]
    vocabulary: frozenset[str]
    name: str

    def novel(self, words: Tokens) -> Flags:
        """Which captions have a sequence of words that no training caption has. An empty one is not novel."""
        return np.array([bool(sentence) and sentence not in self.sentences for sentence in _sentences(words)])

    def vocabulary_used(self, corpus: Tokens) -> float:
        return len(self.vocabulary & _vocabulary(corpus)) / len(self.vocabulary)


_prepared: BoundedCache[Training] = BoundedCache(4)


def training_set(rows: tuple[str | tuple[str, ...], ...], language: str, **processing: bool) -> Training:
    """Prepared once, since every epoch brings the same training captions."""

    def prepare() -> Training:
        captions = Clips.of(rows)
        vocabulary = _vocabulary(captions.processed(language, **processing))
        if not vocabulary:
            raise InputError("train_captions holds no words.")
        sentences = frozenset(_sentences(captions.words))
        return Training(sentences, vocabulary, fingerprint(sorted(sentences)))

    return _prepared.get_or_make((rows, language, *processing.items()), prepare)


def _sentences(corpus: Tokens) -> list[str]:
    words = np.array(corpus.vocabulary, object)[corpus.ids].tolist()
    return [" ".join(words[start:end]) for start, end in pairwise(corpus.offsets.tolist())]


def _vocabulary(corpus: Tokens) -> frozenset[str]:
    return frozenset(corpus.vocabulary[word] for word in corpus.frequencies.nonzero()[0].tolist())
