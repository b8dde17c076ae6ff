"""The one shape that all four modules have. The plain function and the evaluate module both call `run`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from simdiv.core.inputs import as_ids, index_of, require_same_length, require_same_order
from simdiv.core.items import Items
from simdiv.core.options import Options
from simdiv.core.store import SHARED, Store
from simdiv.scoring.result import Result, results_of
from simdiv.scoring.rows import Rows, measuring
from simdiv.stats.outcome import Outcome

OwnOptions = TypeVar("OwnOptions", bound=Options)


@dataclass(frozen=True)
class Module(Generic[OwnOptions]):
    name: str
    inputs: tuple[str, ...]
    options: type[OwnOptions]
    check: Callable[..., Rows]  # takes each input by name (None if not given), and must accept its own output
    measure: Callable[[Rows, OwnOptions, Store], list[Outcome]]  # any baseline's outcome comes first

    @property
    def all_inputs(self) -> tuple[str, ...]:
        return (*self.inputs, "ids")

    def rows(self, given: Mapping[str, Any]) -> Rows:
        require_same_order({name: index_of(given.get(name)) for name in self.all_inputs})
        rows = self.check(**{name: given.get(name) for name in self.inputs})
        if given.get("ids") is not None:
            rows["ids"] = as_ids("ids", given["ids"])
        require_same_length(rows)
        return rows

    def run(self, given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None, store: Store = SHARED) -> Result:
        """Compute from a mapping that holds inputs and options alike."""
        options = self.options.of({name: given[name] for name in given if name not in self.all_inputs}, defaults)
        with measuring(lambda: self.rows(given), options) as rows:
            result = results_of(self.name, self.measure(rows, options, store), items_of(rows), options)[-1]
        if options.details and "ids" in rows:
            result["details"]["ids"] = rows["ids"]
        return result


def items_of(rows: Rows) -> Items:
    """An item without an id is known by its index. Each outcome adds the predictions that it is of."""
    count, others = len(rows["predictions"]), {name: rows[name] for name in rows if name not in ("predictions", "ids")}
    joins = f", joined by position to their {', '.join(others)}" if others else ""
    return Items({"id": rows.get("ids") or range(count), **others}, (f"{count:,} items{joins}",))
