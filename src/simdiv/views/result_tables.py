"""The results of one module, or of several systems, as a table."""

from collections.abc import Mapping
from typing import Any

from simdiv.core.tables import Table, number
from simdiv.views.labels import label, legend, main_keys, shown


def result_table(title: str, results: Mapping[str, Mapping[str, Any]]) -> Table:
    """A column for each named result, and after one that has p-values, a column of those."""
    keys = list(dict.fromkeys(key for result in results.values() for key in main_keys(result)))
    columns, note = [["", *map(label, keys)]], legend(*results.values())
    for name, result in results.items():
        columns.append([name, *(shown(result, key) for key in keys)])
        if any(f"{key}_p" in result for key in keys):
            columns.append(["p", *(number(result[f"{key}_p"]) if f"{key}_p" in result else "" for key in keys)])
    if len(columns) > len(results) + 1:
        note += f" p: paired bootstrap against {next(iter(results))}, two-sided, not corrected for several tests."
    header, *rows = map(list, zip(*columns, strict=True))
    return Table(title, header, rows, note.strip())
