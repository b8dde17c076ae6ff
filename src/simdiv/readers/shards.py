"""A folder or a glob of files as one table."""

import glob
import os
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from simdiv.core.arrays import run_starts
from simdiv.core.errors import InputError, some_of
from simdiv.core.files import FilePath
from simdiv.core.texts import compact
from simdiv.readers.columns import Columns, simplified

_ENDING = re.compile(r"\.(?:parquet|xlsx|(?:csv|tsv|jsonl?|ndjson|ya?ml|txt)(?=(?:\.gz)?$))", re.IGNORECASE)
# From what a model learns on to what it is judged on.
SPLITS = "train", "training", "development", "dev", "val", "valid", "validation", "eval", "evaluation", "test"


def shards_of(source: FilePath) -> list[Path]:
    """In the order of their names; none if `source` is a single file. A file's own name may look like a glob."""
    name = os.fspath(source)
    if Path(name).is_file() or not (Path(name).is_dir() or glob.has_magic(name)):
        return []
    pattern = f"{glob.escape(name)}/**" if Path(name).is_dir() else name
    files = [path for path in map(Path, glob.glob(pattern, recursive=True)) if path.is_file()]  # noqa: PTH207
    if Path(name).is_dir():
        files = [path for path in files if _ENDING.search(path.name)]
        if len(kinds := sorted({_ENDING.findall(path.name)[-1].lower() for path in files})) > 1:
            example = Path(name, "**", f"*{kinds[-1]}")
            raise InputError(f"{name} holds files of several kinds: {some_of(kinds)}. Give a glob: '{example}'.")
    if not files:
        raise InputError(
            f"{name} is a folder without files of data." if Path(name).is_dir() else f"No such file: {name}"
        )
    return sorted(files, key=lambda path: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), str(path)))


def split_in(name: str) -> str | None:
    """The split that a name such as `data/train-00001.parquet` speaks of."""
    return next((word for word in reversed(re.findall("[a-z]+", name.lower())) if word in SPLITS), None)


def as_one(name: str, parts: Iterable[tuple[Path, Columns]], files: Sequence[Path], label: bool) -> Iterator[Columns]:
    """Rows are numbered through all parts. With `label`, files named after several splits get a column for that."""
    splits = {path: split_in(os.path.relpath(path, os.path.commonpath(files))) for path in files}
    label = label and None not in splits.values() and len(set(splits.values())) > 1
    rows, first = 0, None
    for path, part in parts:
        if not len(part):
            continue
        first = first or part
        if not (part.cells.keys() <= first.cells.keys() or first.cells.keys() <= part.cells.keys()):
            raise InputError(
                f"{name}: the files must have the same columns, but {first.source} has "
                f"{some_of(list(first.cells), 12)} and {part.source} has {some_of(list(part.cells), 12)}."
            )
        numbers = rows + run_starts(np.asarray(part.numbers)).cumsum()
        rows, added = int(numbers[-1]), label and part.headed and "split" not in map(simplified, part.cells)
        cells = part.cells | {"split": [splits[path]] * len(part)} if added else part.cells
        yield replace(
            part,
            source=f"{name} ({len(files):,} files)",
            cells=cells,
            numbers=array("q", numbers.tobytes()),
            unit="row",
        )


def stacked(name: str, parts: Sequence[Columns]) -> Columns:
    """A column that some lack is empty there."""
    if not parts:
        raise InputError(f"{name} holds no captions.")
    cells = {
        column: compact(chain.from_iterable(part.cells.get(column) or [None] * len(part) for part in parts))
        for column in dict.fromkeys(chain.from_iterable(part.cells for part in parts))
    }
    records = [record for part in parts for record in part.records] if all(part.records for part in parts) else ()
    return replace(
        parts[0], cells=cells, numbers=array("q", chain.from_iterable(part.numbers for part in parts)), records=records
    )
