"""How people write captions, as counted in training captions."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from simdiv.core.arrays import Floats

USAGE_FILE = files(__package__) / "usage.json"
_BACKOFF = 10  # sightings of a context, at which it counts as much as the shorter one
_RAREST = 0.0005  # share of captions; all rarer words count alike


@dataclass(frozen=True)
class Usage:
    class_trigrams: dict[str, int]  # "a N- V-s": its count
    lemma_shares: dict[str, float]  # the share of captions that hold it
    telling: list[float]  # weights on a word's vector, and an intercept

    def surprisal(self, trigrams: list[tuple[str, str, str]]) -> float:
        """The mean of -ln P(class | the two before), in a trigram model that backs off to shorter contexts."""
        counts, contexts = self._counts
        total = 0.0
        for trigram in trigrams:
            chance = 1 / contexts[()]
            for ngram in (trigram[2:], trigram[1:], trigram):
                chance = (counts[ngram] + _BACKOFF * chance) / (contexts[ngram[:-1]] + _BACKOFF)
            total -= math.log(chance)
        return total / max(len(trigrams), 1)

    def rarity(self, lemmas: list[str]) -> Floats:
        """From 0, for a word in every caption, to 1."""
        return np.log([self.lemma_shares.get(lemma, 0) + _RAREST for lemma in lemmas]) / math.log(_RAREST)

    def informativeness(self, vectors: Floats) -> Floats:
        """How much each word tells about a clip: 0 for "time" or "typical", 1 for "dog" or "gravel"."""
        return (vectors @ self._telling[:-1] + self._telling[-1]).clip(0, 1)

    @cached_property
    def _telling(self) -> Floats:
        return np.array(self.telling)

    @cached_property
    def _counts(self) -> tuple[Counter[tuple[str, ...]], Counter[tuple[str, ...]]]:
        counts: Counter[tuple[str, ...]] = Counter()
        contexts: Counter[tuple[str, ...]] = Counter()
        for trigram, count in self.class_trigrams.items():
            for start in range(3):
                ngram = tuple(trigram.split()[start:])
                counts[ngram] += count
                contexts[ngram[:-1]] += count
        return counts, contexts


@cache
def shipped_usage() -> Usage:
    return Usage(**json.loads(USAGE_FILE.read_text("utf-8")))
