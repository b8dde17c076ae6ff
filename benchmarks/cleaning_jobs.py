"""Near-duplicates, self-BLEU and the Vendi score against their peers, and whole commands on a million captions."""

import csv
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from datasketch import MinHash, MinHashLSH
from fast_bleu import SelfBLEU
from rensa import RMinHash, RMinHashLSH
from vendi_score import vendi

import simdiv
from benchmarks import data
from benchmarks.scale import whole_process
from benchmarks.timing import Job, best_time, duration, forget_all_text
from simdiv.measures.similarity.sbert import DEFAULT_SBERT
from simdiv.text.words import words

HEADER = "| work | peer | peer's time | ours | ratio | agreement |"

_THRESHOLD, _PERMUTATIONS, _BANDS = 0.8, 128, 16
_MILLION = 1_000_000
_TEMPLATE = "in this audio recording one can clearly hear what seems to be the sound made by some kind of"
_SEARCH = "import sys, simdiv; simdiv.near_duplicates(open(sys.argv[1], encoding='utf-8').read().splitlines()[1:])"


def rows() -> Iterator[str]:
    captions = [row[3] for row in data.rows("audiocaps", "train.csv")]
    yield from _near_duplicates(captions)
    yield _self_bleu(captions[:10_000]).row()
    yield _vendi(captions[:1000]).row()
    yield from _millions()


def _near_duplicates(captions: list[str]) -> Iterator[str]:
    """Our time includes tokenising. The peers get sets of words, and their candidates are not checked in their time."""
    sets = [set(words(caption)) for caption in captions]
    lists, encoded = list(map(list, sets)), [[word.encode() for word in own] for own in sets]

    def datasketch() -> list[list[int]]:
        sketches, index = MinHash.bulk(encoded, num_perm=_PERMUTATIONS), MinHashLSH(_THRESHOLD, _PERMUTATIONS)
        with index.insertion_session() as session:
            for number, sketch in enumerate(sketches):
                session.insert(number, sketch)
        return list(map(index.query, sketches))

    def rensa() -> list[list[int]]:
        sketches = RMinHash.from_token_sets(lists, _PERMUTATIONS, 42)
        index = RMinHashLSH(_THRESHOLD, _PERMUTATIONS, _BANDS)
        index.insert_many(sketches)
        return index.query_all(sketches)

    def rensa_flags() -> list[bool]:
        matrix = RMinHash.digest_matrix_from_token_sets_rho(lists, _PERMUTATIONS, 42)
        return RMinHashLSH(_THRESHOLD, _PERMUTATIONS, _BANDS).query_duplicate_flags_matrix_one_shot(matrix)

    def is_near(one: int, other: int) -> bool:
        return one != other and len(sets[one] & sets[other]) / len(sets[one] | sets[other]) >= _THRESHOLD

    ours, nearest = best_time(lambda: simdiv.near_duplicates(captions), 7, forget_all_text)
    exact = {caption for caption, match in enumerate(nearest) if match is not None and is_near(caption, match)}
    for name, peer, runs in (("datasketch", datasketch, 1), ("rensa", rensa, 5)):
        theirs, candidates = best_time(peer, runs)
        right = {caption for caption, found in enumerate(candidates) if any(is_near(caption, each) for each in found)}
        if not right <= exact:
            raise SystemExit(f"{name} found near-duplicates that we missed")
        wrong = sum(len(found) > 1 for found in candidates) - len(right)
        yield (
            f"| Near-duplicates, {len(captions):,} captions | {name} | {duration(theirs)} | {duration(ours)} | "
            f"**{theirs / ours:.1f}x** | of our {len(exact):,}, it misses {len(exact - right):,} and adds {wrong:,} |"
        )
    theirs = best_time(rensa_flags, 5)[0]
    yield (
        f"| The same | rensa's fastest path | {duration(theirs)} | {duration(ours)} | **{theirs / ours:.1f}x** | "
        "it only flags captions, and names no match |"
    )


def _self_bleu(captions: list[str]) -> Job:
    tokens = list(map(words, captions))
    return Job(
        f"Self-BLEU, {len(captions):,} captions",
        "fast-bleu",
        lambda: simdiv.lexical_diversity(captions, self_bleu=True)["self_bleu"],
        lambda: np.mean(SelfBLEU(tokens, {"4": (0.25,) * 4}).get_score()["4"]),
        tolerance=1e-6,
        runs=(7, 1),
    )


def _vendi(captions: list[str]) -> Job:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_SBERT)
    return Job(
        f"Vendi score, {len(captions):,} captions, with encoding",
        "vendi-score",
        lambda: simdiv.vendi_score(captions),
        lambda: vendi.score_dual(model.encode(captions).astype(float)),
        tolerance=1e-4,
        runs=(2, 1),
    )


def _millions() -> Iterator[str]:
    draw, real = random.Random(0), [caption.split() for clip in data.clotho() for caption in clip]
    tokens = [word for caption in real for word in caption]

    def halves() -> str:
        one, other = draw.choices(real, k=2)
        return " ".join(one[: len(one) // 2] + other[len(other) // 2 :])

    def templated() -> str:
        return (
            f"{_TEMPLATE} {' '.join(draw.choices(tokens, k=draw.randint(2, 6)))}" if draw.random() < 0.9 else halves()
        )

    kinds: dict[str, Callable[[], str]] = {"halves of real ones": halves, "90% from one template": templated}
    for kind, make in kinds.items():
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "captions.csv")).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([["caption"], *([make()] for _ in range(_MILLION))])
            commands = {
                "Near-duplicates": ("-c", _SEARCH, path),
                "`audit --measures none`": ("-m", "simdiv", "audit", path, "--measures", "none"),
                "`audit --sample 10000`": ("-m", "simdiv", "audit", path, "--sample", 10_000),
                "`clean`": ("-m", "simdiv", "clean", path, "--output", Path(folder, "kept.csv")),
            }
            for work, command in list(commands.items())[: None if make is halves else 2]:
                seconds, peak = whole_process(*command)
                yield f"| {work}, a million captions, {kind} | | | {duration(seconds)}, {peak:.1f} GB | | |"
