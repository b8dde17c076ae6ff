"""An audit as tables. The first four follow the paper's Tables 3 to 6, with a column for each dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simdiv.core.tables import Table, number
from simdiv.jobs.audit import Audit
from simdiv.views.labels import label, legend, main_keys, shown

_SIZE = ("clips", "captions", "token_count", "vocab_size", "unique_sentences", "sentence_length")
_DIVERSITY = ("ttr_at_size", "mattr", "mtld", "hdd", "distinct_1", "distinct_2", "distinct_3", "distinct_4")
_PREPROCESSING = {"": "", "lemmas": ", lemmas", "lemmas_without_stopwords": ", lemmas, no stop words"}
_BY_GROUP = ("clips", "captions", "sentence_length", "ttr", "local_ttr", "tag_bias", "jaccard", "bleu_4", "sbert")


def summary_tables(audits: Sequence[Audit]) -> list[Table]:
    reports = [audit.as_dict() for audit in audits]
    header = ["", *(report["name"] for report in reports)]
    lexical = [report | report["lexical_diversity"] for report in reports]
    diversity = []
    for key in ("ttr", "local_ttr"):
        for step, suffix in _PREPROCESSING.items():
            results = [report["preprocessed"].get(step, {}) if step else report for report in lexical]
            diversity += _rows(results, [key], suffix)
    size = _rows(lexical, _SIZE)
    size.append(["Top words", *(", ".join(top["word"] for top in report["top_words"][:5]) for report in reports)])
    caution = "TTR falls as a corpus grows: compare datasets by MATTR, MTLD or HD-D."
    if any("local_ttr" in report and report["captions"] < 2 * report["clips"] for report in lexical):
        caution += " Local TTR is high wherever most clips have one caption."
    tables = [
        Table("Size", header, size, legend(reports[0]["lexical_diversity"])),
        Table("Lexical diversity", header, diversity + _rows(lexical, _DIVERSITY), caution),
    ]
    for title, module in (("Vocabulary bias", "vocab_bias"), ("Agreement within clips", "caption_similarity")):
        results = [report.get(module, {}) for report in reports]
        keys = dict.fromkeys(key for result in results for key in main_keys(result) if key != "empty_captions")
        if not any(result.get("single_caption_clips") for result in results):
            keys.pop("single_caption_clips", None)
        if keys:
            tables.append(Table(title, header, _rows(results, keys)))
    return tables


def breakdown_tables(audit: Audit) -> list[Table]:
    tables = []
    for column, groups in audit.breakdowns.items():
        keys = [key for key in (*_BY_GROUP, "bertscore_f1", "fluency_errors") if key in groups[0]]
        rows = [[group["value"] or "(empty)", *(shown(group, key) for key in keys)] for group in groups]
        tables.append(Table(f"{audit.table.name} by {column}", [column, *map(label, keys)], rows))
    return tables


def review_tables(audit: Audit, most: int | None = None) -> list[Table]:
    lists, measure = audit.review, label(audit.review.get("measure", ""))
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
        ("clips with least agreement", ["Clip", "Captions", measure], clips[:most], 2),
        (
            "captions far from their clip's others",
            ["Clip", "Caption", "To the others", "Among them"],
            outliers[:most],
            2,
        ),
        ("duplicate captions", ["Caption", "First clips", "Times"], duplicates[:most], 2),
        ("fluency errors", ["Clip", "Caption", "Error"], errors[:most], 3),
        ("annotators to look at", ["Annotator", "Why", "Captions", "Tag bias", "Competence"], annotators, 2),
    ]
    name = audit.table.name
    return [
        Table(f"{name}: {title}", header, rows, text_columns=texts) for title, header, rows, texts in tables if rows
    ]


def _rows(results: Sequence[Mapping[str, Any]], keys: Iterable[str], suffix: str = "") -> list[list[str]]:
    present = [key for key in keys if any(key in result for result in results)]
    return [[label(key) + suffix, *(shown(result, key) for result in results)] for key in present]
