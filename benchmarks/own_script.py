"""What a user would write without simdiv, for `whole_commands.py`. Each job imports only what it needs."""

import csv
import json
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from itertools import chain, combinations
from pathlib import Path
from statistics import fmean
from typing import Any


def default(system: str, references: str) -> dict[str, float]:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    predictions, clips = _captions(system), _captions(references)
    sides = [
        PTBTokenizer().tokenize({item: [{"caption": text} for text in texts] for item, texts in enumerate(side)})
        for side in (clips, predictions)
    ]
    vectors = _embeddings(predictions + clips)
    cosines = (
        fmean(vectors[one] @ vectors[other] for other in clip) for [one], clip in zip(predictions, clips, strict=True)
    )
    return {
        **{f"bleu_{order}": value for order, value in enumerate(Bleu().compute_score(*sides)[0], 1)},
        "rouge_l": Rouge().compute_score(*sides)[0],
        "cider_d": Cider().compute_score(*sides)[0],
        "sbert": fmean(cosines),
    }


def bertscore(system: str, references: str) -> dict[str, float]:
    from bert_score import BERTScorer
    from tokenizers.pre_tokenizers import ByteLevel

    scorer = BERTScorer("roberta-large", use_fast_tokenizer=True)
    # On transformers 5, bert-score loses the first word's space and so gives other numbers. This gives it back.
    scorer._tokenizer.backend_tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=True)
    return {"bertscore_f1": scorer.score(list(chain(*_captions(system))), _captions(references))[2].mean().item()}


def agreement(captions: str) -> dict[str, float]:
    clips = defaultdict(list)
    with Path(captions).open(encoding="utf-8", newline="") as file:
        next(file)  # a note on the sample
        for row in csv.DictReader(file):
            clips[row["file_name"]].append(row["caption"])
    vectors = _embeddings(list(clips.values()))
    means = (fmean(vectors[one] @ vectors[other] for one, other in combinations(clip, 2)) for clip in clips.values())
    return {"sbert": fmean(means)}


def _captions(path: str) -> list[list[str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [row[1:] for row in csv.reader(file)][1:]


def _embeddings(clips: list[list[str]]) -> dict[str, Any]:
    from sentence_transformers import SentenceTransformer

    texts = list(dict.fromkeys(chain(*clips)))
    model = SentenceTransformer("sentence-transformers/paraphrase-MiniLM-L6-v2")
    return dict(zip(texts, model.encode(texts, batch_size=64, normalize_embeddings=True), strict=True))


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):  # pycocoevalcap prints as it works
        job = {"default": default, "bertscore": bertscore, "agreement": agreement}[sys.argv[1]]
        scores = job(*sys.argv[2:])
    print(json.dumps(scores))
