"""The time of `preference` on Clotho's 1,045 evaluation clips. Run it on an idle machine, with the models downloaded.

python -m benchmarks.preference.speed
"""

import time

import simdiv
from benchmarks import data
from benchmarks.timing import duration


def main() -> None:
    references, systems = data.clotho("evaluation"), data.systems()
    # A system repeats its captions, and these are encoded once. People's all differ, and are longer.
    unseen = [clip[0] for clip in data.clotho("validation")]
    epochs = {
        "Cold, with imports and loading": systems["conette"],
        "A later epoch": systems["passt"],
        "A later epoch of 1,045 distinct human captions": unseen,
    }
    print("| work | time |\n|---|---:|")
    start = time.perf_counter()
    scorer = simdiv.Scorer(references, measures="preference")
    for name, predictions in epochs.items():
        scorer.score(predictions)
        print(f"| {name} | {duration(time.perf_counter() - start)} |")
        start = time.perf_counter()


if __name__ == "__main__":
    main()
