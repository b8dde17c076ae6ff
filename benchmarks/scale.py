"""A lexical and bias audit of millions of captions, as a whole process."""

import csv
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars

from benchmarks import data
from simdiv.text.audioset import ontology

HEADER = "| captions | file | time | peak memory | for each caption |"

_NEW_WORDS = 0.1  # the share of words replaced by draws from an endless Zipf vocabulary
_BLOCK = 100_000


def write_growing_captions(path: Path, captions: int) -> None:
    """Halves of two real captions, joined, with some words replaced: vocabulary and sentences keep growing."""
    random = np.random.default_rng(0)
    real = [caption.split() for clip in data.clotho() for caption in clip]
    ids = list(ontology())
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file_name", "caption", "hints"])
        for start in range(0, captions, _BLOCK):
            halves = random.integers(len(real), size=(_BLOCK, 2)).tolist()
            hints = random.zipf(1.3, (_BLOCK // 5, 3)) % len(ids)
            lists = [";".join(ids[hint] for hint in row) for row in hints]
            draws = np.where(random.random(30 * _BLOCK) < _NEW_WORDS, random.zipf(1.25, 30 * _BLOCK), 0)
            new = iter(draws.tolist())
            for row, (one, other) in enumerate(halves):
                words = real[one][: len(real[one]) // 2] + real[other][len(real[other]) // 2 :]
                text = " ".join(f"w{draw}" if (draw := next(new)) else word for word in words)
                writer.writerow([f"clip{(start + row) // 5}.wav", text, lists[row // 5]])


def whole_process(*arguments: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of a Python command, started from a small process so that its peak is its own."""
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"
    )
    command = [sys.executable, "-c", measure, sys.executable, *map(str, arguments)]
    seconds, gigabytes = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return float(seconds), float(gigabytes)


def rows() -> Iterator[str]:
    for captions, endings in ((500_000, [".csv"]), (2_000_000, [".csv", ".parquet", ".jsonl"])):
        with tempfile.TemporaryDirectory() as folder:
            write_growing_captions(original := Path(folder, "captions.csv"), captions)
            table = polars.read_csv(original)
            table.write_parquet(original.with_suffix(".parquet"))
            table.with_columns(polars.col("hints").str.split(";")).write_ndjson(original.with_suffix(".jsonl"))
            for path in map(original.with_suffix, endings):
                seconds, peak = whole_process("-m", "simdiv", "audit", path, "--measures", "jaccard,bleu", "--json")
                each = f"{seconds / captions * 1e6:.1f} µs, {peak / captions * 1e9:,.0f} bytes"
                yield f"| {captions:,} | `{path.suffix}` | {seconds:.1f} s | {peak:.2f} GB | {each} |"
