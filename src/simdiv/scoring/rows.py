"""Checked inputs, and how those of several batches or ranks become one set of items."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any

from simdiv.core.errors import InputError, collected_warnings, some_of, warn
from simdiv.core.inputs import as_ids
from simdiv.core.options import Options
from simdiv.core.random_state import kept_across_imports
from simdiv.core.ranks import from_all_ranks, together

# Lists of equal length with an entry for each item. An optional input that was not given is absent.
Rows = dict[str, list[Any]]


@contextmanager
def measuring(checked: Callable[[], Rows], options: Options) -> Iterator[Rows]:
    """The rows of this call, or of all its ranks, each id once. A warning inside is given once, at the end."""
    with together() if options.distributed else nullcontext(), collected_warnings() as warnings, kept_across_imports():
        rows = _merged(from_all_ranks(checked)) if options.distributed else checked()
        if not rows.get("predictions"):
            lengths = " and ".join(f"0 {name}" for name in list(rows)[:2])
            raise InputError(f"Got {lengths}; there is nothing to measure.")
        if all(row == () for row in rows["predictions"]):
            raise InputError("predictions holds no captions: every clip is empty.")
        yield _one_row_per_id(rows) if "ids" in rows else rows
    for message in warnings:
        warn(message)


def joined(batches: Sequence[Rows]) -> Rows:
    """Batches, one after another."""
    batches = [batch for batch in batches if batch["predictions"]]
    names = dict.fromkeys(chain.from_iterable(batches)) or {"predictions": None}
    for name in names:
        if not all(name in batch for batch in batches):
            raise InputError(f"Some batches have {name} and others do not. Give {name} in all of them or in none.")
    return {name: list(chain.from_iterable(batch[name] for batch in batches)) for name in names}


def _merged(ranks: list[Rows]) -> Rows:
    """In the order of their ids. Where padding repeats an item, another rank may have sampled another prediction."""
    if all(rows == ranks[0] for rows in ranks):
        return ranks[0]  # already gathered, as under Trainer
    rows = joined(ranks)
    if "ids" not in rows:
        raise InputError(
            "The ranks hold different items, so pass ids, one for each item, such as its index in the dataset. "
            "Without them the repeats that pad a last batch would be counted twice."
        )
    ids = as_ids("ids", rows["ids"])
    firsts: dict[int | str, Any] = {}
    for rank, own in enumerate(ranks):
        pairs = zip(own.get("ids", ()), own["predictions"], strict=True)
        differing = [item for item, prediction in pairs if firsts.setdefault(item, prediction) != prediction]
        if 2 * len(differing) > len(own["predictions"]):  # far more than padding
            raise InputError(
                f"Rank {rank} has other predictions for the ids {some_of(differing)}. Ids must be unique across "
                "ranks and batches: use each item's index in the whole dataset."
            )
    return _picked(
        rows | {"predictions": list(map(firsts.__getitem__, ids))}, sorted(range(len(ids)), key=ids.__getitem__)
    )


def _one_row_per_id(rows: Rows) -> Rows:
    first_rows: dict[int | str, int] = {}
    for row, item in enumerate(as_ids("ids", rows["ids"])):
        first = first_rows.setdefault(item, row)
        if first != row and any(column[row] != column[first] for column in rows.values()):
            raise InputError(f"The id {item!r} stands for two different items. Ids must be unique across ranks.")
    return _picked(rows, list(first_rows.values()))


def _picked(rows: Rows, places: list[int]) -> Rows:
    return {name: [column[place] for place in places] for name, column in rows.items()}
