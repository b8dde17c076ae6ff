"""An audit as tables. The first four follow the paper's Tables 3 to 6, with a column for each dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simdiv.core.arrays import sizes
from simdiv.core.tables import Table, number
from simdiv.jobs.audit import SIZE_KEYS, Audit, AuditOptions
from simdiv.measures.diversity.keys import BEYOND_WORDS
from simdiv.readers.cells import counted
from simdiv.scoring.result import Result
from simdiv.stats.estimate import Estimate
from simdiv.views.curation import curation_tables
from simdiv.views.hint_effect import effect_tables
from simdiv.views.result_tables import Estimates, legend, rows_of

_SIZE = ("clips", "captions", "token_count", "vocab_size", "unique_sentences", "sentence_length")
_PREPROCESSING = {"": "", "lemmas": ", lemmas", "lemmas_without_stopwords": ", lemmas, no stop words"}
_CLIPS, _DUPLICATES, _ERRORS = "clips with least agreement", "duplicate captions", "fluency errors"
_FOR_MORE = "Set how many with --examples."
_BY_GROUP = ("clips", "captions", "sentence_length", "ttr", "local_ttr", "tag_bias")  # and then all of agreement


def summary_tables(audits: Sequence[Audit]) -> list[Table]:
    header = ["", *(audit.table.name for audit in audits)]
    lexical = [{**_size(audit), **audit.results["lexical_diversity"].estimates} for audit in audits]
    diversity = []
    for key in ("ttr", "local_ttr"):
        for step, suffix in _PREPROCESSING.items():
            steps = [audit.preprocessed.get(step, Result()).estimates for audit in audits]
            diversity += rows_of(steps if step else lexical, [key], suffix)
    declared = audits[0].outcomes["lexical_diversity"].keys
    diversity += rows_of(lexical, [key.name for key in declared if key.name not in (*_SIZE, "ttr", "local_ttr")])
    size = rows_of(lexical, _SIZE)
    size.append(["Top words", *(", ".join(top["word"] for top in audit.top_words[:5]) for audit in audits)])
    caution = "TTR and distinct-n fall as a corpus grows: compare datasets by the others."
    if any("local_ttr" in each and each["captions"].value < 2 * each["clips"].value for each in lexical):
        caution += " Local TTR is high wherever most clips have one caption."
    tables = [
        Table("Size", header, size, legend(audits[0].results["lexical_diversity"])),
        Table("Lexical diversity", header, diversity, caution),
        _beyond_words(header, [audit.beyond_words for audit in audits]),
    ]
    for title, module in (("Vocabulary bias", "vocab_bias"), ("Agreement within clips", "caption_similarity")):
        results = [audit.results.get(module, Result()) for audit in audits]
        keys = dict.fromkeys(key for result in results for key in result.estimates if key != "empty_captions")
        if not any(result.get("single_caption_clips") for result in results):
            keys.pop("single_caption_clips", None)
        if keys:
            tables.append(Table(title, header, rows_of([result.estimates for result in results], keys)))
    return tables


def _beyond_words(header: list[str], figures: Sequence[Mapping[str, Any]]) -> Table:
    keys = [key for key in BEYOND_WORDS if key.name in figures[0]]
    rows = [[key.label, *(number(each[key.name], key.style) for each in figures)] for key in keys]
    title = f"Diversity beyond words, in {counted(figures[0]['captions'], 'caption')}{' of each' * (len(figures) > 1)}"
    return Table(title, header, rows, " ".join(f"{key.label}: {key.meaning}" for key in keys))


def breakdown_tables(audit: Audit) -> list[Table]:
    tables, names = [], (*_BY_GROUP, *audit.results.get("caption_similarity", Result()).estimates)
    for column, groups in audit.breakdowns.items():
        keys = [audit.declared[name] for name in names if name in groups[0]]
        rows = [
            [group["value"] or "(empty)", *(number(group[key.name], key.style) for key in keys)] for group in groups
        ]
        tables.append(Table(f"{audit.table.name} by {column}", [column, *(key.label for key in keys)], rows))
    return effect_tables(audit.table.name, audit.hint_effect) + tables


def review_tables(audit: Audit, most: int | None = None) -> list[Table]:
    lists = audit.review
    measure = audit.declared[lists["measure"]].label if "measure" in lists else ""
    clips = [
        [row["clip"], "\n".join(row["captions"]), number(row["agreement"])] for row in lists.get("least_agreement", ())
    ]
    outliers = [
        [row["clip"], row["caption"], number(row["to_others"]), number(row["among_others"])]
        for row in lists.get("outliers", ())
    ]
    duplicates = [[row["caption"], ", ".join(row["clips"][:3]), number(row["count"])] for row in lists["duplicates"]]
    errors = [[row["clip"], row["caption"], ", ".join(row["errors"])] for row in lists.get("fluency_errors", ())]
    annotators = [
        [
            row["annotator"],
            ", ".join(row["flags"]),
            *(number(row[key]) for key in ("captions", "tag_bias", "competence")),
        ]
        for row in lists.get("annotators", ())
        if row["flags"]
    ]
    tables = [
        (_CLIPS, ["Clip", "Captions", measure], clips, 2),
        ("captions far from their clip's others", ["Clip", "Caption", "To the others", "Among them"], outliers, 2),
        (_DUPLICATES, ["Caption", "First clips", "Times"], duplicates, 2),
        (_ERRORS, ["Clip", "Caption", "Error"], errors, 3),
    ]
    name = audit.table.name
    listed = curation_tables(name, lists, None) + [
        Table(f"{name}: {title}", header, rows, text_columns=texts) for title, header, rows, texts in tables if rows
    ]
    header = ["Annotator", "Why", "Captions", "Tag bias", "Competence"]
    people = [Table(f"{name}: annotators to look at", header, annotators, text_columns=2)] if annotators else []
    return _cut(listed, most, {f"{name}: {title}": total for title, total in _totals(audit).items()}) + people


def _totals(audit: Audit) -> dict[str, int]:
    """How long those lists are in full of which that is known, by title."""
    captions, lists = audit.table.captions, audit.review
    return {
        _CLIPS: int((sizes(captions.clip_offsets) > 1).sum()),
        _DUPLICATES: int((np.bincount(captions.words.sentence_ids) > 1).sum()),
        _ERRORS: lists.get("fluency_error_count", 0),
        "junk": lists["junk_count"],
        "shared phrases": len(lists["templates"]),
        "common openings": len(lists["openings"]),
    }


def _cut(tables: list[Table], most: int | None, totals: Mapping[str, int]) -> list[Table]:
    """A list without a total may go on if it ends where the audit cut others, or cuts by default."""
    limits = {len(table.rows) for table in tables if len(table.rows) < totals.get(table.title, 0)}
    limits.add(AuditOptions.examples)

    def cut(table: Table) -> Table:
        rows, total = table.rows[:most], totals.get(table.title)
        if total is None and (len(rows) < len(table.rows) or len(rows) in limits):
            return replace(table, rows=rows, note=f"The first {len(rows):,}; there may be more. {_FOR_MORE}")
        if total is not None and len(rows) < total:
            return replace(table, rows=rows, note=f"The first {len(rows):,} of {total:,}. {_FOR_MORE}")
        return table

    return list(map(cut, tables))


def _size(audit: Audit) -> Estimates:
    counts = audit.table.captions.clip_count, len(audit.table.captions.texts)
    return {key.name: Estimate(key, count) for key, count in zip(SIZE_KEYS, counts, strict=True)}
