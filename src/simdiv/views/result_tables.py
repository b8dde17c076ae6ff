"""The results of one module, or of several systems, as a table."""

from collections.abc import Iterable, Mapping, Sequence

from simdiv.core.tables import Table, number
from simdiv.scoring.result import Result
from simdiv.stats.estimate import Estimate

Estimates = Mapping[str, Estimate]


def result_table(title: str, results: Mapping[str, Result]) -> Table:
    """A column for each named result, and after one that has p-values, a column of those."""
    keys = {name: each.key for result in results.values() for name, each in result.estimates.items()}
    columns, note = [["", *(key.label for key in keys.values())]], legend(*results.values())
    for name, result in results.items():
        estimates = list(map(result.estimates.get, keys))
        columns.append([name, *map(shown, estimates)])
        if any(p_values := [number(each.p) if each and each.p is not None else "" for each in estimates]):
            columns.append(["p", *p_values])
    if len(columns) > len(results) + 1:
        note += f" p: paired bootstrap against {next(iter(results))}, two-sided, not corrected for several tests."
    header, *rows = map(list, zip(*columns, strict=True))
    return Table(title, header, rows, note.strip())


def rows_of(columns: Sequence[Estimates], names: Iterable[str], suffix: str = "") -> list[list[str]]:
    """A labelled row for each of these keys that any column has."""
    rows = ([column.get(name) for column in columns] for name in names)
    return [[next(filter(None, row)).key.label + suffix, *map(shown, row)] for row in rows if any(row)]


def shown(estimate: Estimate | None, style: str = "") -> str:
    return format(estimate, style) if estimate else "n/a"


def legend(*results: Result) -> str:
    estimates = [estimate for result in results for estimate in result.estimates.values()]
    parts = ["(standard deviation)"] if any(estimate.spread is not None for estimate in estimates) else []
    if confidence := results[0].confidence:
        parts.append(f"[{100 * confidence:g}% bootstrap interval]")
    return f"Value {' '.join(parts)}." if parts else ""
