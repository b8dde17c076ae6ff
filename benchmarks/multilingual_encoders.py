"""Accuracy and time of multilingual encoders, on SemEval's track 5 and on the stand-in for its translations.

python -m benchmarks.multilingual_encoders
"""

from functools import partial

import simdiv
from benchmarks import data
from benchmarks.timing import best_time, duration, forget_all_text
from simdiv.demos.cross_lingual_sts import SCORERS
from simdiv.measures.pair_scorers import MULTILINGUAL_MODEL


def main() -> None:
    english = simdiv.read_pairs(*(data.path("semeval2017", f"STS.{part}.track5.en-en.txt") for part in ("input", "gs")))
    translated = simdiv.read_pairs(
        simdiv.load_dataset("translated_sts", "all", data.path("translated-sts-standin"))["test"]
    )
    print("| scorer | track 5 | stand-in, cross-lingual mean | over the default | p | time |")
    print("|---|---:|---:|---:|---:|---:|")
    for scorer in dict.fromkeys([*SCORERS, "ensemble"]):
        evaluate = partial(simdiv.cross_lingual_sts, **translated.inputs(), scorer=scorer)
        result = evaluate(baseline=MULTILINGUAL_MODEL, confidence=0.95)
        cells = [f"{simdiv.cross_lingual_sts(**english.inputs(), scorer=scorer)['pearson']:.3f}"]
        mean = result.estimates["pearson_crosslingual"]
        cells += [f"{mean}", f"{mean.difference}", f"{mean.p:.3f}"]
        cells.append(duration(best_time(evaluate, 2, forget_all_text)[0]))
        print(f"| `{scorer.rpartition('/')[2]}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
