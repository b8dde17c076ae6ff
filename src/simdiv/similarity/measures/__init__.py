"""The measures, a file each.

A measure has `score(batch)`, which gives a `Statistic` over the predictions for each of its keys. One that applies
without references also has `agree(batch)`, which gives a value for each pair of captions, or a `Statistic` over
the captions.
"""

from types import ModuleType

from simdiv.similarity.measures import bertscore, bleu, cider_d, fluency, jaccard, rouge_l, sbert, sbert_fluent

MEASURES: dict[str, ModuleType] = {
    measure.__name__.rpartition(".")[2]: measure
    for measure in (bleu, rouge_l, cider_d, jaccard, sbert, bertscore, fluency, sbert_fluent)
}
