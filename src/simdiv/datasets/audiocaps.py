"""AudioCaps v1 (Kim et al. 2019), with its clips' AudioSet labels as hints."""

from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.datasets.source import Original, Recipe, Source, Tables
from simdiv.readers.audioset_labels import labels_of
from simdiv.readers.captions import read_captions
from simdiv.readers.cells import number_in
from simdiv.text.audioset import ontology

_URL = "https://raw.githubusercontent.com/cdjkim/audiocaps/d004db3ea1b01cf4fd0347dd8d27db90cadc8809/dataset/"
ORIGINALS = {
    "train": Original("train.csv", _URL + "train.csv", "be909c34c4aa154f53acab960a1e998b"),
    "validation": Original("val.csv", _URL + "val.csv", "29adf3a58afc406fa3a9bd785e20db51"),
    "test": Original("test.csv", _URL + "test.csv", "9775aec3f52037d12cacda132dd5316d"),
}
LABELS = Original(
    "unbalanced_train_segments.csv",
    "https://storage.googleapis.com/us_audioset/youtube_corpus/v1/csv/unbalanced_train_segments.csv",
)


def recipe(source: Source, hints: bool | None = None) -> Recipe:
    """The labels are 101 MB, so by default they are used only if they are at hand."""
    files = {split: source.get(original) for split, original in ORIGINALS.items()}
    labels = [source.get(LABELS)] if hints or (hints is None and source.at_hand(LABELS)) else []
    return Recipe([*files.values(), *labels], lambda: _build(files, *labels))


def _build(files: dict[str, Path], labels_file: Path | None = None) -> Tables:
    import pyarrow

    splits = {split: _clips(path) for split, path in files.items()}
    if labels_file:
        labels = iter(labels_of([video for clips in splits.values() for video in clips["youtube_id"]], labels_file))
        for clips in splits.values():
            ids = [next(labels) for _ in clips["youtube_id"]]
            clips |= {"hints": [[ontology()[label].name for label in row] for row in ids], "hint_ids": ids}
    return {"clips": {split: pyarrow.table(clips) for split, clips in splits.items()}}


def _clips(path: Path) -> dict[str, list[Any]]:
    table = read_captions(path)
    if not {"youtube_id", "start_time"} <= set(table.columns):
        raise InputError(f"{path} must have the columns youtube_id, start_time and caption.")
    firsts = table.captions.clip_offsets[:-1].tolist()
    return {
        "file_name": table.clip_ids or [],
        "youtube_id": [table.columns["youtube_id"][first] for first in firsts],
        "start_time": [int(number_in(table.columns["start_time"][first], str(path))) for first in firsts],
        "captions": table.captions.clips(),
    }
