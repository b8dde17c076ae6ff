"""SPIDEr-FL, as DCASE has it: SPIDEr with FENSE's penalty for a fluency error."""

from dataclasses import dataclass

from simdiv.core.keys import Key
from simdiv.measures.batches import Scoring
from simdiv.measures.measure import Measure, Parts
from simdiv.measures.similarity.fer import Fer, penalised
from simdiv.measures.similarity.spider import Spider
from simdiv.stats.outcome import Outcome
from simdiv.stats.statistic import Statistic


@dataclass(frozen=True)
class SpiderFl(Measure):
    name, position, sets = "spider_fl", 46, ("dcase2024",)
    keys = (Key(name, "SPIDEr-FL", "SPIDEr, cut to a tenth where FENSE's detector finds a fluency error.", (0, 5.5)),)

    spider: Spider = Spider()
    fer: Fer = Fer()

    def score(self, batch: Scoring, parts: Parts) -> Outcome:
        scores = penalised(parts["spider"].per_item("spider"), parts["fer"].per_item("fer"))
        return Outcome({"spider_fl": Statistic.mean(scores)})
