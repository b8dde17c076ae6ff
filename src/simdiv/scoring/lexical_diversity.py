"""`lexical_diversity`: its options, inputs and result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simdiv.core.arrays import Ints
from simdiv.core.inputs import as_text_rows
from simdiv.core.options import Options, require_fraction, require_whole
from simdiv.measures.diversity import evidence, formulas
from simdiv.measures.diversity.novelty import training_set
from simdiv.scoring.runner import Family
from simdiv.stats.measurement import Measurement, Result
from simdiv.stats.statistic import Statistic
from simdiv.text.clips import Clips
from simdiv.text.lemmas import require_lemmas
from simdiv.text.stopwords import stopwords
from simdiv.text.tokens import Tokens
from simdiv.text.words import UNSPACED_CHARACTER


@dataclass(frozen=True, kw_only=True)
class DiversityOptions(Options):
    lemmatize: bool = False
    remove_stopwords: bool = False
    language: str = "en"
    window: int = 100
    mtld_threshold: float = 0.72
    hdd_draws: int = 42
    sample_size: int | None = None
    train_captions: Any = None
    top_words: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("window", "hdd_draws", "top_words"):
            require_whole(name, getattr(self, name))
        if self.sample_size is not None:
            require_whole("sample_size", self.sample_size)
        require_fraction("mtld_threshold", self.mtld_threshold)
        if self.lemmatize:
            require_lemmas(self.language)
        if self.remove_stopwords:
            stopwords(self.language)


def lexical_diversity(predictions: Any, **options: Any) -> Result:
    """How varied the words of some captions are.

    Args:
        predictions: captions, or one list of captions for each clip.
        lemmatize, remove_stopwords, language: the preprocessing; none by default, and "en".
        window: MATTR's window (100). mtld_threshold (0.72) and hdd_draws (42) set MTLD and HD-D.
        sample_size: adds `ttr_at_size`, the TTR expected of that many tokens, which compares corpora fairly.
        train_captions: adds `novel_sentences` and `train_vocab_used`.
        details: adds per-clip values, the `top_words` (20) most frequent words, and curves.
        confidence: adds bootstrap intervals, such as 0.95, to the keys that are means.

    Returns:
        `ttr`, `mattr`, `mtld`, `hdd`, `distinct_1` to `distinct_4`, `vocab_size`, `token_count`, `unique_sentences`,
        `sentence_length` and `sentence_length_std`; with lists, also `local_ttr` and `local_ttr_std`.
    """
    return FAMILY.run({"predictions": predictions, **options})


def measure_diversity(captions: Clips, options: DiversityOptions) -> Measurement:
    processing = {"lemmatize": options.lemmatize, "remove_stopwords": options.remove_stopwords}
    corpus = captions.processed(options.language, **processing)
    measurement = measure_ttr(captions, corpus)
    measurement.settings = _settings(options)
    values = measurement.values
    gaps_back, gaps_ahead = formulas.repeat_gaps(corpus)
    values["mattr"] = formulas.mattr(gaps_back, options.window)
    values["mtld"] = formulas.mtld(gaps_back, gaps_ahead, options.mtld_threshold)
    values["hdd"] = formulas.expected_ttr(corpus.frequencies, options.hdd_draws, "hdd")
    if options.sample_size is not None:
        values["ttr_at_size"] = formulas.expected_ttr(corpus.frequencies, options.sample_size, "ttr_at_size")
    values |= formulas.distinct_n(corpus)
    values["token_count"] = len(corpus.ids)
    values["unique_sentences"] = int(captions.words.sentence_ids.max()) + 1
    lengths = Statistic.mean(_sentence_lengths(captions.words))
    measurement.add("sentence_length", lengths, spread=True, clips=captions.clip_of_caption)
    if options.train_captions is not None:
        rows = tuple(as_text_rows("train_captions", options.train_captions))
        training = training_set(rows, options.language, **processing)
        measurement.settings["train"] = training.name
        novel = Statistic.mean(training.novel(captions.words))
        measurement.add("novel_sentences", novel, clips=captions.clip_of_caption)
        values["train_vocab_used"] = training.vocabulary_used(corpus)
    measurement.evidence = lambda: {
        "top_words": evidence.top_words(corpus, options.top_words),
        "vocabulary_growth": evidence.vocabulary_growth(gaps_back),
        "mattr_by_window": evidence.mattr_by_window(gaps_back),
    }
    return measurement


def measure_ttr(captions: Clips, corpus: Tokens) -> Measurement:
    """One row of the paper's Table 4: overall and local TTR of `corpus`, which is `captions` after preprocessing."""
    measurement = Measurement("lexical_diversity", {}, {"ttr": formulas.ttr(corpus)})
    if captions.grouped:
        local = formulas.local_ttr(corpus, captions.clip_offsets)
        measurement.add("local_ttr", Statistic.mean(local), spread=True)
    measurement.values["vocab_size"] = int(np.count_nonzero(corpus.frequencies))
    return measurement


def _sentence_lengths(words: Tokens) -> Ints:
    """Split at white space, as in the paper; in tokens where the script has no spaces."""
    if not UNSPACED_CHARACTER.search("".join(word for word in words.vocabulary if not word.isascii())):
        return words.chunk_counts
    unspaced = words.keeping(np.array([bool(UNSPACED_CHARACTER.match(word)) for word in words.vocabulary]))
    return np.where(unspaced.lengths > 0, words.lengths, words.chunk_counts)


def _settings(options: DiversityOptions) -> dict[str, object]:
    return {
        "tok": "words",
        "lemmas": options.lemmatize and options.language,
        "stopwords": options.remove_stopwords and options.language,
        "window": options.window,
        "mtld": options.mtld_threshold,
        "hdd": options.hdd_draws,
        **({"size": options.sample_size} if options.sample_size else {}),
    }


FAMILY = Family(
    inputs=("predictions",),
    options=DiversityOptions,
    check=lambda predictions: {"predictions": as_text_rows("predictions", predictions)},
    measure=lambda rows, options: measure_diversity(Clips.of(rows["predictions"]), options).result(options),
)
