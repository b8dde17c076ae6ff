"""What stands behind the diversity figures: the top words, and two curves."""

from typing import Any

import numpy as np

from simdiv.core.arrays import Ints
from simdiv.measures.diversity.formulas import mattr
from simdiv.text.tokens import Tokens

_WINDOWS = (5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_CURVE_POINTS = 60


def top_words(corpus: Tokens, most: int) -> list[dict[str, Any]]:
    """Equally frequent words go by the alphabet."""
    frequencies = corpus.frequencies
    least = max(1, np.sort(frequencies)[-most:][:1].sum())
    top = sorted((-int(frequencies[word]), corpus.vocabulary[word]) for word in (frequencies >= least).nonzero()[0])
    return [{"word": word, "count": -count} for count, word in top[:most]]


def vocabulary_growth(gaps_back: Ints) -> list[dict[str, int]]:
    """The number of distinct words among the first so many."""
    firsts = (gaps_back > len(gaps_back)).nonzero()[0]
    stops = np.unique(np.linspace(0, len(gaps_back), _CURVE_POINTS).astype(int))
    return [{"tokens": int(stop), "types": int(firsts.searchsorted(stop))} for stop in stops]


def mattr_by_window(gaps_back: Ints) -> list[dict[str, float]]:
    return [{"window": window, "mattr": mattr(gaps_back, window)} for window in _WINDOWS if window <= len(gaps_back)]
