"""The measures, a file each.

A measure has `score(batch)`, which gives a `Statistic` over the predictions for each of its keys. One that applies
without references also has `agree(batch)`, which gives a value for each pair of captions, or a `Statistic` over
the captions. `ON_REQUEST` keeps a measure out of the defaults, and `ENGLISH_ONLY` out of other languages.
"""

from importlib import import_module

_NAMES = ("bleu", "rouge_l", "cider_d", "jaccard", "sbert", "bertscore", "fluency", "sbert_fluent")
MEASURES = {name: import_module(f"{__name__}.{name}") for name in _NAMES}
