"""The caption paper's whole analysis of one dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Unpack

from simdiv.core.arrays import Floats, Ints, sizes
from simdiv.core.errors import InputError, collected_warnings, warn
from simdiv.core.files import FilePath
from simdiv.core.inputs import as_texts
from simdiv.core.keys import Key, count_key
from simdiv.core.keywords import given, listing
from simdiv.core.options import require_whole
from simdiv.core.store import SHARED
from simdiv.datasets.sources import open_captions
from simdiv.jobs import review
from simdiv.jobs.bias import hints_of, table_bias
from simdiv.jobs.breakdown import breakdown
from simdiv.jobs.curation import CurationOptions, junk_lists, likeness_lists, template_lists
from simdiv.jobs.hint_effect import HintEffect, hint_effect
from simdiv.jobs.leakage import open_against
from simdiv.jobs.variety import USUAL_CAPTIONS, Variety, beyond_words, equal_size, variety
from simdiv.measures.batches import Agreement
from simdiv.measures.catalogue import options_for
from simdiv.measures.diversity.evidence import top_words
from simdiv.measures.diversity.measure import DiversityOptions, measure_diversity, measure_ttr
from simdiv.measures.diversity.order import mixed_order
from simdiv.readers.audioset_labels import labels_of
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cleanup import clean_caption
from simdiv.readers.reader import require_use
from simdiv.readers.roles import ReadOptions
from simdiv.readers.sampling import at_most
from simdiv.scoring.keywords import AgreementKeywords, IntervalKeywords
from simdiv.scoring.measuring_captions import agreement
from simdiv.scoring.result import Result, results_of
from simdiv.stats.outcome import Outcome
from simdiv.text import stopwords
from simdiv.text.special_tokens import without_special_tokens

_TOP_WORDS = 20
SIZE_KEYS = count_key("clips", "Clips", "The number of clips."), count_key("captions", "Captions", "Of all clips.")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CurationOptions):
    by: str | Sequence[str] = ()
    hints: Sequence[str] | None = None
    labels: FilePath | None = None
    vocabulary: Any = None
    clean: bool = False
    order: Literal["mixed", "given"] = DiversityOptions.order
    window: int = DiversityOptions.window
    sample_size: int | None = None
    sample: int | None = None
    examples: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("examples", self.examples, least=0)
        if self.hints is not None:
            self.refuse(["labels"], "there are hints already.")

    def for_diversity(self) -> DiversityOptions:
        return DiversityOptions(
            language=self.language, order=self.order, window=self.window, sample_size=self.sample_size
        )


class AuditKeywords(AgreementKeywords, IntervalKeywords, total=False):
    confidence: float | None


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
    variety: Variety | None = None  # beside other datasets
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # behind the results, for charts
    of_pairs: tuple[str, ...] = ()  # the keys of agreement that are means over each clip's pairs
    beyond_words: dict[str, Any] = field(default_factory=dict)
    against_reading: tuple[str, ...] = ()
    hint_effect: HintEffect | None = None

    @property
    def reading(self) -> tuple[str, ...]:
        return (*self.table.reading, *self.against_reading)

    @cached_property
    def order(self) -> Ints:
        """Its start is a sample of the captions that does not depend on the order of the rows."""
        return mixed_order(self.table.captions.words)

    @property
    def declared(self) -> dict[str, Key]:
        keys = (key for outcome in self.outcomes.values() for key in outcome.keys)
        return {key.name: key for key in (*SIZE_KEYS, *keys)}

    def as_dict(self) -> dict[str, Any]:
        """What `simdiv audit --json` prints."""
        return {
            "name": self.table.name,
            "reading": list(self.reading),
            "is_sample": self.table.is_sample,
            "clips": self.table.captions.clip_count,
            "captions": len(self.table.captions.texts),
            **self.results,
            **({"hint_effect": self.hint_effect.as_dict()} if self.hint_effect else {}),
            "preprocessed": self.preprocessed,
            **({"at_equal_size": asdict(self.variety)} if self.variety else {}),
            "beyond_words": self.beyond_words,
            "top_words": self.top_words,
            "by": self.breakdowns,
            "review": self.review,
            "signatures": {name: result.signature for name, result in self.results.items()},
            "warnings": self.warnings,
        }


@listing(AuditOptions, options_for("agreement"))
def audit(
    source: Any,
    *,
    against: Any = None,
    sample: int | None = None,
    threshold: float = AuditOptions.threshold,
    meaning: bool = False,
    meaning_threshold: float = AuditOptions.meaning_threshold,
    by: str | Sequence[str] = (),
    hints: Sequence[str] | None = None,
    labels: FilePath | None = None,
    vocabulary: str | Iterable[str] | Mapping[str, Iterable[str]] | None = None,
    clean: bool = False,
    order: Literal["mixed", "given"] = AuditOptions.order,
    window: int = AuditOptions.window,
    sample_size: int | None = None,
    examples: int = AuditOptions.examples,
    data_dir: FilePath | None = None,
    caption_column: str | int | None = None,
    clip_column: str | int | None = None,
    hints_column: str | int | None = None,
    tags_column: str | int | None = None,
    annotator_column: str | int | None = None,
    competence_column: str | int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **options: Unpack[AuditKeywords],
) -> Audit:
    """Audit a file, a folder of shards, a `datasets` object, a data frame, or "macs", "clotho" or "audiocaps".

    Args:
        against: another source, such as the training split, in which to look for these clips and captions.
        sample: audit so many whole clips, drawn in one pass.
        threshold: the Jaccard of words from which captions are near-duplicates.
        meaning: also find near-duplicates by sBERT, from a cosine of `meaning_threshold`, and give the Vendi score.
        by: columns to break the results down by.
        hints: one list that every writer was shown. labels: AudioSet's list of segments, for AudioCaps's files.
        clean: first remove punctuation and spell out numbers and symbols, as for MACS.
        examples: how many clips and captions each list under `review` holds.
        The others are as for `read_captions`, `lexical_diversity`, `vocab_bias` and `caption_similarity`.
    """
    chosen = given(locals(), "source", "against", "data_dir")
    reading = ReadOptions(**{name: chosen.pop(name) for name in ReadOptions.defaults() if name in chosen})
    settings, others = AuditOptions.of(chosen | {"sample": sample}), [] if against is None else [against]
    require_use([source, *others], sheet, encoding)
    table = open_captions(source, reading, data_dir, want_hints=True)
    return audit_side_by_side([table], settings, open_against(others, reading, data_dir))[0]


def audit_side_by_side(
    tables: Sequence[CaptionTable], options: AuditOptions, against: Sequence[CaptionTable] = ()
) -> list[Audit]:
    """Several datasets are also compared at an equal number of words, and of captions."""
    as_read = [at_most(table, options.sample) if options.sample else table for table in tables]
    tables = [_with_hints(_tidied(table, options), options) for table in as_read]
    against = [_tidied(table, options) for table in against]
    words = options.sample_size or equal_size([table.captions for table in tables])
    sized = replace(options, sample_size=words) if len(tables) > 1 else options
    audits = [_audit(table, read.captions.texts, against, sized) for table, read in zip(tables, as_read, strict=True)]
    captions = min(USUAL_CAPTIONS, *(len(table.captions.texts) for table in tables))
    # Loading a model takes longer than all the rest, so the Vendi score does not load one unasked.
    has_model = any("sbert" in each.results.get("caption_similarity", ()) for each in audits)
    context = options.context(SHARED) if has_model or options.meaning else None
    for each in audits:
        own = each.table.captions
        each.variety = variety(own, words) if len(audits) > 1 else None
        each.beyond_words = beyond_words(own, each.order[:captions], options.settings.get("sbert_model"), context)
    return audits


def _audit(
    table: CaptionTable, as_read: Sequence[str], against: Sequence[CaptionTable], options: AuditOptions
) -> Audit:
    found = Audit(table, against_reading=tuple(f"Against {line}" for other in against for line in other.reading))
    by = {name: found.table.column(name) for name in ([options.by] if isinstance(options.by, str) else options.by)}
    items = found.table.items()

    def result(module: str, outcome: Outcome) -> Result:
        return results_of(module, [outcome], items, options)[0]

    with collected_warnings() as found.warnings:
        # The search for near-duplicates takes the most memory, so it runs while nothing else is held.
        likeness = likeness_lists(table, against, options, options.examples)
        preprocessed = _diversity(found, options)
        closeness = _agreement(found, options)
        if bias := _bias(table, options):
            found.outcomes["vocab_bias"] = bias
        found.hint_effect = hint_effect(table, bias, options)
        found.results = {module: result(module, outcome) for module, outcome in found.outcomes.items()}
        found.preprocessed = {name: result("lexical_diversity", outcome) for name, outcome in preprocessed.items()}
        per_caption = {
            key: statistic.per_item()
            for outcome in found.outcomes.values()
            for key, statistic in outcome.statistics.items()
            if statistic.clip_offsets is not None
        }
        captions = table.captions
        found.breakdowns = {name: breakdown(captions, values, per_caption, closeness) for name, values in by.items()}
        found.review |= review.caption_lists(table, per_caption, options.examples)
        found.review |= template_lists(captions, found.order)
        found.review |= junk_lists(table, as_read, options.language, options.examples) | likeness
    for message in found.warnings:
        warn(f"{table.name}: {message}")
    return found


def _tidied(table: CaptionTable, options: AuditOptions) -> CaptionTable:
    texts = without_special_tokens(table.captions.texts)
    return table.with_texts(list(map(clean_caption, texts)) if options.clean else texts)


def _with_hints(table: CaptionTable, options: AuditOptions) -> CaptionTable:
    if options.hints is not None:
        table = replace(table, hints=[tuple(as_texts("hints", options.hints))] * len(table.captions.texts))
    elif options.labels is not None:
        table = replace(table, hints=list(map(tuple, labels_of(table.column("youtube_id"), options.labels))))
    return table


def _diversity(found: Audit, options: AuditOptions) -> dict[str, Outcome]:
    """Returns the TTR after each kind of preprocessing."""
    captions, language = found.table.captions, options.language
    found.outcomes["lexical_diversity"] = measure_diversity(captions, options.for_diversity(), SHARED).settled()
    tokens, preprocessed = captions.words, {}
    if language in stopwords.LANGUAGES:
        for name, without in (("lemmas", False), ("lemmas_without_stopwords", True)):
            del tokens  # as large as the next
            tokens = captions.processed(language, lemmatize=True, remove_stopwords=without)
            preprocessed[name] = measure_ttr(captions, tokens)
    else:
        warn(f"TTR after preprocessing is left out: there are stop words only for {', '.join(stopwords.LANGUAGES)}.")
    found.top_words = top_words(tokens, _TOP_WORDS)
    return preprocessed


def _agreement(found: Audit, options: AuditOptions) -> dict[str, Floats]:
    """For break-downs, returns each caption's mean similarity to the others of its clip."""
    if options.measures in ("none", ["none"]):
        options.refuse(options.settings, "no agreement is measured.")
        return {}
    measures: list[Any] = options.chosen("agreement")
    if sizes(found.table.captions.clip_offsets).max() < 2:
        measures = [measure for measure in measures if not measure.of_pairs]
    if not measures:
        return {}
    batch = Agreement(found.table.captions, options.context(SHARED))
    outcome = agreement(batch, measures)
    found.outcomes["caption_similarity"] = replace(outcome, evidence={}, pairs={})
    found.of_pairs = tuple(outcome.pairs)
    for key in found.of_pairs[:1]:  # the most telling
        closeness = batch.mean_per_caption(outcome.pairs[key])
        found.review |= review.agreement_lists(found.table, key, closeness, options.examples)
    return {key: batch.mean_per_caption(values) for key, values in outcome.pairs.items() if options.by}


def _bias(table: CaptionTable, options: AuditOptions) -> Outcome | None:
    if (hints := hints_of(table)) is None:
        if options.vocabulary is not None:
            warn("Bias is left out: there are no hints to hold the vocabulary to.")  # other inputs may have some
        return None
    if options.language != "en" and options.vocabulary is None:
        warn("Bias is left out: AudioSet's names are English. Give a vocabulary in the captions' language.")
        return None
    vocabulary = "audioset" if options.vocabulary is None else options.vocabulary
    try:
        return table_bias(table, hints, vocabulary, options.language)
    except InputError as error:
        if options.hints is not None or options.vocabulary is not None:
            raise
        warn(f"Bias is left out. {error}")  # nobody asked for it, and the rest of the audit stands
        return None
