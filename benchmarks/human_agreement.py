"""How often each measure prefers the caption that people preferred, on AudioCaps-Eval (Zhou et al. 2022).

python -m benchmarks.human_agreement [MEASURE ...]
"""

import json
import sys
from pathlib import Path

import numpy as np

import simdiv
from benchmarks import data

KINDS = ("HC", "HI", "HM", "MM")
KEYS = ("bleu_1", "bleu_4", "rouge_l", "cider_d", "jaccard", "bertscore_f1", "sbert", "sbert_fluent")


def accuracies(judgements: Path, measures: list[str]) -> dict[str, dict[str, float]]:
    """In percent, for each kind of pair and for all. A tie counts as wrong."""
    captions, references, votes, kinds = ([], []), ([], []), [], []
    for clip in json.loads(judgements.read_text("utf-8")):
        for name, pair in clip.items():
            if name[:2] not in KINDS or not pair or sum(pair[-1]) == 0:
                continue
            for side in (0, 1):
                held_out = pair[side] if name == "HC" else pair[0] if name in ("HI", "HM") else None
                captions[side].append(pair[side])
                references[side].append([other for other in clip["references"] if other != held_out])
            votes.append(sum(pair[-1]))
            kinds.append(name[:2])
    first, second = (
        simdiv.caption_similarity(captions[side], references[side], measures=measures, details=True)["details"]
        for side in (0, 1)
    )
    right = {key: np.subtract(first[key], second[key]) * votes > 0 for key in KEYS if key in first}
    return {
        key: {kind: 100 * hits[np.array(kinds) == kind].mean() for kind in KINDS} | {"all": 100 * hits.mean()}
        for key, hits in right.items()
    }


def flagged(captions: list[str]) -> np.ndarray:
    result = simdiv.caption_similarity(captions, captions, measures="fluency", details=True)
    return np.array(result["details"]["fluency_errors"]) == 1


def main() -> None:
    print("| measure |", " | ".join(KINDS), "| all |\n|---|---:|---:|---:|---:|---:|")
    for key, row in accuracies(data.path("judgements", "audiocaps_eval.json"), sys.argv[1:] or ["all"]).items():
        print(f"| `{key}` |", " | ".join(f"{value:.1f}" for value in row.values()), "|")
    captions, labels = zip(*data.rows("judgements", "fluency_annotations_723.csv"), strict=True)
    found, wrong = flagged(list(captions)), np.array(labels) == "1"
    print(f"\nOn 723 labelled captions: precision {wrong[found].mean():.2f}, recall {found[wrong].mean():.2f}")
    texts = {"Clotho": [caption for clip in data.clotho() for caption in clip], **data.systems()}
    print("Flagged:", ", ".join(f"{name} {flagged(captions).mean():.2%}" for name, captions in texts.items()))


if __name__ == "__main__":
    main()
