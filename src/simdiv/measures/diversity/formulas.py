"""The measures of lexical diversity. Each is NaN, with a warning, where the text is too short to define it."""

import numpy as np

from simdiv.core.arrays import Floats, Ints, owners, ratio, run_starts, sizes
from simdiv.core.errors import undefined
from simdiv.measures.diversity.factors import count_factors
from simdiv.text.ngrams import count_distinct, ngram_totals
from simdiv.text.tokens import Tokens


def ttr(corpus: Tokens) -> float:
    """Type-token ratio: distinct words over all words."""
    if not len(corpus.ids):
        return undefined("ttr", "the captions hold no words.")
    return int(np.count_nonzero(corpus.frequencies)) / len(corpus.ids)


def local_ttr(corpus: Tokens, clip_offsets: Ints) -> Floats:
    """The TTR of each clip's captions taken together."""
    (words, positions), offsets = corpus.by_word, corpus.offsets[clip_offsets]
    clips = owners(offsets).take(positions)
    return ratio(np.bincount(clips, run_starts(words, clips), len(offsets) - 1), sizes(offsets))


def repeat_gaps(corpus: Tokens) -> tuple[Ints, Ints]:
    """For each token, how far back and how far ahead the same word next stands; past the text's end if nowhere."""
    words, positions = corpus.by_word
    gaps = np.full(len(words) + 1, len(words) + 1, np.int32)
    gaps[1:-1] = np.where(words[1:] == words[:-1], sizes(positions), len(words) + 1)
    back, ahead = np.empty((2, len(words)), np.int32)
    back[positions], ahead[positions] = gaps[:-1], gaps[1:]
    return back, ahead


def mattr(gaps_back: Ints, window: int) -> float:
    """Moving-average TTR (Covington and McFall 2010), in O(n).

    A token adds a type to each window that starts after its word's previous occurrence and reaches the token.
    """
    tokens = len(gaps_back)
    if tokens < window:
        return undefined("mattr", f"the window is {window} words and the captions have {tokens}.")
    windows = tokens - window + 1
    positions = np.arange(tokens, dtype=np.int32)
    before_first_start = np.maximum(positions - np.minimum(gaps_back, window), -1)
    types = np.maximum(np.minimum(positions, windows - 1) - before_first_start, 0).sum(dtype=np.int64)
    return int(types) / (windows * window)


def mtld(gaps_back: Ints, gaps_ahead: Ints, threshold: float) -> float:
    """Measure of textual lexical diversity (McCarthy and Jarvis 2010): tokens per factor, read both ways."""
    forward, backward = count_factors(gaps_back, threshold), count_factors(gaps_ahead[::-1], threshold)
    if not forward:
        return undefined("mtld", "no word is repeated, so the TTR never falls.")
    return (len(gaps_back) / forward + len(gaps_back) / backward) / 2


def expected_ttr(frequencies: Ints, draws: int, key: str) -> float:
    """The mean TTR of all samples of `draws` tokens. With 42 draws this is HD-D (McCarthy and Jarvis 2007)."""
    tokens = int(frequencies.sum())
    if tokens < draws:
        return undefined(key, f"it draws {draws} words and the captions have {tokens}.")
    # Hypergeometric: a word of frequency f is missed if each of its f tokens in turn falls outside the sample.
    remaining = tokens - np.arange(frequencies.max())
    with np.errstate(divide="ignore"):
        log_missed = np.log1p(-np.minimum(draws / remaining, 1)).cumsum()
    return float(-np.expm1(log_missed[frequencies[frequencies > 0] - 1]).sum() / draws)


def distinct_n(corpus: Tokens) -> dict[str, float]:
    """Distinct n-grams over all n-grams (Li et al. 2016), for n from 1 to 4."""
    shares, totals = {}, ngram_totals(corpus.lengths).sum(axis=1).tolist()
    for n, (types, total) in enumerate(zip(count_distinct(corpus), totals, strict=True), start=1):
        key = f"distinct_{n}"
        shares[key] = types / total if total else undefined(key, f"no caption has {n} or more words.")
    return shares
