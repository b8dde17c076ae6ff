"""The one shape that all four modules have: options, a check of the inputs, and a measurement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

from simdiv.core.errors import InputError, collected_warnings, warn
from simdiv.core.inputs import as_ids, require_same_length
from simdiv.core.options import Options
from simdiv.core.random_state import kept_across_imports
from simdiv.core.ranks import from_all_ranks, together
from simdiv.stats.measurement import Result

# Checked inputs: lists of equal length with an entry for each item. An optional input that was not given is absent.
Rows = dict[str, list[Any]]
FamilyOptions = TypeVar("FamilyOptions", bound=Options)


@dataclass(frozen=True)
class Family(Generic[FamilyOptions]):
    """The plain function and the evaluate module both call `run`.

    `check` takes each of `inputs` by name (None if not given) and must accept its own output.
    """

    inputs: tuple[str, ...]
    options: type[FamilyOptions]
    check: Callable[..., Rows]
    measure: Callable[[Rows, FamilyOptions], Result]
    rare_inputs: tuple[str, ...] = ()  # also checked, but not declared to evaluate, whose `combine` would demand them

    @property
    def all_inputs(self) -> tuple[str, ...]:
        return (*self.inputs, *self.rare_inputs, "ids")

    def rows(self, given: Mapping[str, Any]) -> Rows:
        rows = self.check(**{name: given.get(name) for name in self.inputs + self.rare_inputs})
        if given.get("ids") is not None:
            rows["ids"] = as_ids("ids", given["ids"])
        require_same_length(rows)
        return rows

    def run(self, given: Mapping[str, Any]) -> Result:
        """Compute from a mapping that holds inputs and options alike."""
        options = self.options.of({name: value for name, value in given.items() if name not in self.all_inputs})
        if not options.distributed:
            return self._measure(self.rows(given), options)
        with together():
            return self._measure(_merged(from_all_ranks(lambda: self.rows(given))), options)

    def _measure(self, rows: Rows, options: FamilyOptions) -> Result:
        if not rows.get("predictions"):
            lengths = " and ".join(f"0 {name}" for name in list(rows)[:2])
            raise InputError(f"Got {lengths}; there is nothing to measure.")
        if all(row == () for row in rows["predictions"]):
            raise InputError("predictions holds no captions: every clip is empty.")
        with collected_warnings() as warnings, kept_across_imports():
            result = self.measure(_one_row_per_id(rows, options) if "ids" in rows else rows, options)
        for message in warnings:  # each once, however many blocks or measures raised it
            warn(message)
        return result


def joined(batches: Sequence[Rows]) -> Rows:
    """Batches, one after another."""
    batches = [batch for batch in batches if batch["predictions"]]
    names = dict.fromkeys(chain.from_iterable(batches)) or {"predictions": None}
    for name in names:
        if not all(name in batch for batch in batches):
            raise InputError(f"Some batches have {name} and others do not. Give {name} in all of them or in none.")
    return {name: list(chain.from_iterable(batch[name] for batch in batches)) for name in names}


def _merged(ranks: list[Rows]) -> Rows:
    if all(rows == ranks[0] for rows in ranks):
        return ranks[0]  # already gathered, as under Trainer
    rows = joined(ranks)
    if "ids" not in rows:
        raise InputError(
            "The ranks hold different items, so pass ids, one for each item, such as its index in the dataset. "
            "Without them the repeats that pad a last batch would be counted twice."
        )
    return rows


def _one_row_per_id(rows: Rows, options: Options) -> Rows:
    """Items in the order of their ids, without repeats. Another rank may have sampled another prediction."""
    fixed = [name for name in rows if name != "predictions" or not options.distributed]
    first_rows: dict[int | str, int] = {}
    for row, item in enumerate(as_ids("ids", rows["ids"])):
        first = first_rows.setdefault(item, row)
        if first != row and any(rows[name][row] != rows[name][first] for name in fixed):
            raise InputError(f"The id {item!r} stands for two different items. Ids must be unique across ranks.")
    order = [first_rows[item] for item in sorted(first_rows)]
    return {name: [column[row] for row in order] for name, column in rows.items() if name != "ids"}
