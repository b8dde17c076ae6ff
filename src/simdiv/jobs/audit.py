"""The caption paper's whole analysis of one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from simdiv.core.arrays import Floats, sizes
from simdiv.core.errors import InputError, collected_warnings, warn
from simdiv.core.files import FilePath
from simdiv.core.inputs import as_texts
from simdiv.core.options import require_whole
from simdiv.datasets.sources import open_captions
from simdiv.jobs import review
from simdiv.jobs.breakdown import breakdown
from simdiv.measures.diversity.evidence import top_words
from simdiv.measures.options import SimilarityOptions
from simdiv.readers.audioset_labels import labels_of
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cleanup import clean_caption
from simdiv.readers.roles import ReadOptions
from simdiv.scoring.caption_similarity import chosen_measures, measure_agreement
from simdiv.scoring.lexical_diversity import DiversityOptions, measure_diversity, measure_ttr
from simdiv.stats.measurement import Measurement, Result
from simdiv.text import stopwords
from simdiv.text.clips import Clips

_TOP_WORDS = 20


@dataclass(frozen=True, kw_only=True)
class AuditOptions(SimilarityOptions):
    by: str | Sequence[str] = ()
    hints: Sequence[str] | None = None
    labels: FilePath | None = None
    vocabulary: Any = "audioset"
    clean: bool = False
    window: int = 100
    sample_size: int | None = None
    examples: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("examples", self.examples, least=0)

    def for_diversity(self) -> DiversityOptions:
        return DiversityOptions(language=self.language, window=self.window, sample_size=self.sample_size)


@dataclass(eq=False)
class Audit:
    """`results` holds each module's own result, under the module's name."""

    table: CaptionTable
    results: dict[str, Result] = field(default_factory=dict)
    preprocessed: dict[str, Result] = field(default_factory=dict)  # the other rows of the paper's Table 4
    top_words: list[dict[str, Any]] = field(default_factory=list)
    breakdowns: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    review: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    measurements: dict[str, Measurement] = field(default_factory=dict)  # per-item values, for charts

    def as_dict(self) -> dict[str, Any]:
        """What `simdiv audit --json` prints."""
        return {
            "name": self.table.name,
            "clips": self.table.captions.clip_count,
            "captions": len(self.table.captions.texts),
            **self.results,
            "preprocessed": self.preprocessed,
            "top_words": self.top_words,
            "by": self.breakdowns,
            "review": self.review,
            "signatures": {name: result.signature for name, result in self.results.items()},
            "warnings": self.warnings,
        }


def audit(source: Any, *, data_dir: FilePath | None = None, **options: Any) -> Audit:
    """Audit a file, a `datasets` object, a data frame, or "macs", "clotho" or "audiocaps".

    Args:
        by: columns to break the results down by.
        hints: one list that every writer was shown. labels: AudioSet's list of segments, for AudioCaps's files.
        clean: first remove punctuation and spell out numbers and symbols, as for MACS.
        examples: how many clips and captions each list under `review` holds.
        Also the options of `read_captions` and `caption_similarity`, and `window`, `sample_size` and `vocabulary`.
    """
    reading = ReadOptions(**{name: options.pop(name) for name in ReadOptions.__dataclass_fields__ if name in options})
    settings = AuditOptions.of(options)
    return audit_table(open_captions(source, reading, data_dir, want_hints=True), settings)


def audit_table(table: CaptionTable, options: AuditOptions) -> Audit:
    found = Audit(_prepared(table, options))
    by = {name: found.table.column(name) for name in ([options.by] if isinstance(options.by, str) else options.by)}
    with collected_warnings() as found.warnings:
        _diversity(found, options)
        closeness = _agreement(found, options)
        _bias(found, options)
        found.results = {name: measurement.result(options) for name, measurement in found.measurements.items()}
        per_caption = {
            key: statistic.per_item()
            for measurement in found.measurements.values()
            for key, statistic in measurement.statistics.items()
            if key in measurement.clips
        }
        per_caption |= closeness
        found.breakdowns = {name: breakdown(found.table.captions, values, per_caption) for name, values in by.items()}
        found.review = review.review(found.table, per_caption, options.examples)
    for message in found.warnings:
        warn(f"{table.name}: {message}")
    return found


def _prepared(table: CaptionTable, options: AuditOptions) -> CaptionTable:
    captions = table.captions
    if options.clean:
        cleaned = list(map(clean_caption, captions.texts))
        table = replace(table, captions=Clips(cleaned, captions.clip_offsets, captions.grouped))
    if options.hints is not None:
        table = replace(table, hints=[tuple(as_texts("hints", options.hints))] * len(captions.texts))
    elif options.labels is not None:
        table = replace(table, hints=list(map(tuple, labels_of(table.column("youtube_id"), options.labels))))
    return table


def _diversity(found: Audit, options: AuditOptions) -> None:
    captions, language = found.table.captions, options.language
    found.measurements["lexical_diversity"] = measure_diversity(captions, options.for_diversity())
    corpus = captions.words
    if language in stopwords.LANGUAGES:
        for name, without in (("lemmas", False), ("lemmas_without_stopwords", True)):
            corpus = captions.processed(language, lemmatize=True, remove_stopwords=without)
            found.preprocessed[name] = measure_ttr(captions, corpus).result(options)
    else:
        warn(f"TTR after preprocessing is left out: there are stop words only for {', '.join(stopwords.LANGUAGES)}.")
    found.top_words = top_words(corpus, _TOP_WORDS)


def _agreement(found: Audit, options: AuditOptions) -> dict[str, Floats]:
    """Returns each caption's mean similarity to the others of its clip."""
    if options.measures in ("none", ["none"]):
        return {}
    measures = list(chosen_measures(options, "agree"))
    if sizes(found.table.captions.clip_offsets).max() < 2:
        measures = [name for name in measures if name == "fluency"]
    if not measures:
        return {}
    measurement, closeness = measure_agreement(found.table.captions, replace(options, measures=measures))
    found.measurements["caption_similarity"] = measurement
    return closeness


def _bias(found: Audit, options: AuditOptions) -> None:
    """Tags stand in for hints where there are none. With both, they give the paper's share of unmentioned tags."""
    table = found.table
    hints = next((lists for lists in (table.hints, table.tags) if lists and any(lists)), None)
    if hints is None:
        return
    if options.language != "en" and options.vocabulary == "audioset":
        warn("Bias is left out: AudioSet's names are English. Give a vocabulary in the captions' language.")
        return
    from simdiv.measures.bias.measure import measure_bias

    def measure(lists: list[tuple[str, ...]]) -> Measurement:
        return measure_bias(table.captions, lists, options.vocabulary, options.language, spans=False)

    if hints is table.tags:
        warn("There is no column of hints, so bias is measured against the tags.")
    try:
        found.measurements["vocab_bias"] = bias = measure(hints)
        if table.tags and any(table.tags) and table.tags is not hints:
            ticked = measure(table.tags).statistics["unmentioned_hints"]
            bias.add("unmentioned_tags", ticked, clips=table.captions.clip_of_caption)
    except InputError as error:
        if options.hints is not None or options.vocabulary != "audioset":
            raise
        warn(f"Bias is left out. {error}")  # nobody asked for it, and the rest of the audit stands
