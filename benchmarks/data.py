"""The real data that benchmarks run on, read in place from the folder that SIMDIV_SHARED names."""

import csv
import json
import os
import sys
import zipfile
from itertools import product
from pathlib import Path


def path(*parts: str) -> Path:
    if not os.environ.get("SIMDIV_SHARED"):
        sys.exit("Set SIMDIV_SHARED to the folder that holds data/; docs/contributing.md lists its files.")
    return Path(os.environ["SIMDIV_SHARED"], "data", *parts)


def rows(*parts: str, delimiter: str = ",") -> list[list[str]]:
    with path(*parts).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))[1:]


def clotho(*splits: str) -> list[list[str]]:
    splits = splits or ("development", "validation", "evaluation")
    return [row[1:] for split in splits for row in rows("clotho", f"clotho_captions_{split}.csv")]


def systems() -> dict[str, list[str]]:
    """Each real system's captions, in the order of Clotho's evaluation split."""
    lines = path("system-outputs", "conette_clotho.jsonl").read_text("utf-8").splitlines()
    outputs = {"conette": {row["file_name"]: row["prediction"] for row in map(json.loads, lines)}}
    for name in ("dcase2023_baseline", "passt"):
        outputs[name] = dict(rows("system-outputs", f"{name}.csv", delimiter="\t"))
    clips = [row[0] for row in rows("clotho", "clotho_captions_evaluation.csv")]
    return {name: [captions[clip] for clip in clips] for name, captions in outputs.items()}


def vectors(language: str) -> Path:
    if not os.environ.get("SIMDIV_VECTORS"):
        sys.exit("Set SIMDIV_VECTORS to a folder with en.vec and de.vec.")
    return Path(os.environ["SIMDIV_VECTORS"], f"{language}.vec")


def translated_sts() -> tuple[dict[str, list[list[str]]], list[float]]:
    """The stand-in's pairs of sentences for each language pair, and the gold scores that they share."""
    with zipfile.ZipFile(path("translated-sts-standin", "dataset.zip")) as archive:

        def lines(name: str) -> list[str]:
            return archive.read(f"dataset/STS.2017.{name}.txt").decode().splitlines()

        pairs = {
            f"{one}-{other}".lower(): [
                list(pair)
                for pair in zip(lines(f"input.track5.{one}.first"), lines(f"input.track5.{other}.second"), strict=True)
            ]
            for one, other in product(("EN", "CS", "DE", "FR"), repeat=2)
        }
        return pairs, [float(line) for line in lines("gs.track5.first-second")]
