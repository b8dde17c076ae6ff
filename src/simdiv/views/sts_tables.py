"""STS results as tables: the language matrix, and the paper's Tables 2 to 4."""

from collections.abc import Mapping
from itertools import combinations
from statistics import fmean
from typing import Any

from simdiv.core.tables import Table, estimate, number
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.views.labels import legend, shown

Result = Mapping[str, Any]
Grid = Mapping[str, Mapping[str, Result]]

_SUMMARIES = {"": "All pairs, pooled", "_monolingual": "Monolingual mean", "_crosslingual": "Cross-lingual mean"}


def languages_of(result: Result) -> list[str]:
    pairs = [key.removeprefix("pearson_") for key in result if key.startswith("pearson_") and "-" in key]
    tested = [pair for pair in pairs if not pair.endswith(("_low", "_high", "_p", "_difference"))]
    return list(dict.fromkeys(language for pair in tested for language in split_pair(pair)))


def sts_tables(name: str, result: Result) -> list[Table]:
    """The summary, and if there are language pairs, the matrix of Pearson correlations."""
    endings = ("", "_difference", "_p") if "pearson_p" in result else ("",)
    header = [text for kind in ("Pearson", "Spearman") for text in (kind, "Over baseline", "p")[: len(endings)]]
    rows = [
        [text, *(estimate(result, kind + part + ending) for kind in ("pearson", "spearman") for ending in endings)]
        for part, text in _SUMMARIES.items()
        if f"pearson{part}" in result
    ]
    missing = f" {shown(result, 'oov_rate')} of the words have no vector." if "oov_rate" in result else ""
    tables = [Table(name, ["", *header], rows, (legend(result) + missing).strip())]
    if len(languages := languages_of(result)) > 1:
        cells = [[one, *(estimate(result, f"pearson_{one}-{other}") for other in languages)] for one in languages]
        tables.append(Table("Pearson by language (rows: first sentence; columns: second)", ["", *languages], cells))
    return tables


def grid_tables(grid: Grid, quality: Mapping[str, Mapping[str, float]]) -> list[Table]:
    first = next(iter(grid.values()))
    best, header = first["om_idf"], [name.upper().replace("_", " ") for name in first]
    languages, tables = languages_of(best), []
    if own := [f"{language}-{language}" for language in languages if f"pearson_{language}-{language}" in best]:
        row = [estimate(best, f"pearson_{key}") for key in (*own, "monolingual")]
        tables.append(Table("Monolingual Pearson, OM with IDF (Table 2)", [*own, "Mean"], [row], text_columns=0))
    key = "pearson_crosslingual" if languages else "pearson"
    rows = [["Monolingual", *(number(cell["pearson_monolingual"]) for cell in first.values())]] if own else []
    rows += [
        ["One language" if name == "none" else name.upper(), *(number(cell[key]) for cell in row.values())]
        for name, row in grid.items()
        if key in best
    ]
    tables.append(Table("Mean Pearson by mapping and combination (Table 3)", ["", *header], rows))
    if languages and key in best:
        both_ways = {
            f"{a}-{b}": keys
            for a, b in combinations(sorted(languages), 2)
            if (keys := [name for name in (f"pearson_{a}-{b}", f"pearson_{b}-{a}") if name in best])
        }
        rows = [
            [
                name.upper(),
                *(number(fmean(map(cell.__getitem__, keys))) for keys in both_ways.values()),
                estimate(cell, key),
            ]
            for name, cell in ((name, row["om_idf"]) for name, row in grid.items())
        ]
        title = "Cross-lingual Pearson, OM with IDF, both directions averaged (Table 4)"
        tables.append(Table(title, ["", *both_ways, "Mean"], rows, legend(best)))
    return tables + quality_tables(quality)


def quality_tables(quality: Mapping[str, Mapping[str, float]]) -> list[Table]:
    rows = [[name, *map(number, values.values())] for name, values in quality.items()]
    header = ["", "Precision at 1", "Precision at 10", "Hubness", "Words"]
    return [Table("Word translation on held-out words", header, rows)] if rows else []
