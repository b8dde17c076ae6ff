"""The names of columns, as `simplified` spells them, and which columns hold the captions."""

import re
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from simdiv.core.errors import some_of
from simdiv.core.options import require_whole
from simdiv.readers import values
from simdiv.readers.columns import Column, Columns, FileOptions, Layout, simplified

Tiers: TypeAlias = tuple[tuple[str, ...], ...]  # of names; an earlier tier wins

# A usual name holds unless its values contradict it. Any other, or a word within a name, needs sentences below it.
USUAL = frozenset(
    (
        *("caption", "captions", "sentence", "sentences", "text", "captiontext", "description", "descriptions"),
        *("prediction", "predictions", "captionpredicted", "predictedcaption", "candidate", "hypothesis", "pred"),
        *("reference", "references", "ref", "refs", "captionreference"),
    )
)
CAPTION = ("caption", "captions", "sentence", "sentences", "text", "captiontext", "texts", "cap", "caps", "raw")
DESCRIPTION = ("description", "descriptions", "desc", "comment", "comments")
PREDICTION = (
    *("prediction", "predictions", "captionpredicted", "predictedcaption", "candidate", "hypothesis", "pred", "preds"),
    *(
        "predicted",
        "predict",
        "candidates",
        "cand",
        "cands",
        "hypotheses",
        "hyp",
        "hyps",
        "generated",
        "generation",
        "gen",
    ),
    *("output", "outputs"),
)
REFERENCE = (
    *("reference", "references", "ref", "refs", "captionreference", "mrefs"),
    *("gt", "gts", "groundtruth", "truth", "true", "gold", "target", "targets"),
)
ANY_CAPTIONS: Tiers = (CAPTION + PREDICTION + REFERENCE, DESCRIPTION)
AS_REFERENCES: Tiers = (REFERENCE, CAPTION, DESCRIPTION)
AS_PREDICTIONS: Tiers = (PREDICTION, CAPTION, DESCRIPTION)
# In order of preference.
CLIP = (
    *("filename", "file", "fname", "clip", "clipid", "clipname", "youtubeid", "ytid", "audioid", "imageid", "videoid"),
    *("audio", "audiofile", "audiopath", "image", "video", "wav", "recording", "path"),
)
ROW_ID = ("id", "key")  # a clip's only if nothing better is there
START = ("starttime", "startseconds", "starts", "startsec", "start")
SPAN = ("timestamps", "timestamp", "segment", "segments")  # only if a cell lists a start and an end
HINTS = ("hints", "hint"), ("labels", "positivelabels", "audiosetlabels", "audiosetpositivelabels")
TAGS = ("tags", "tag"), ("keywords",)
ANNOTATOR = ("annotator", "annotators", "annotatorid", "annotatorids", "worker", "workerid")
COMPETENCE = ("competence", "competences")

_NUMBERED = re.compile(r"(\D+)([0-9]{1,4})")
_FIELD = re.compile(r"[A-Za-z]+_(?:id|name|path|caption)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IN_SERIES = USUAL | {*ANNOTATOR}  # `caption_2` is a column's name, but `video2` is a clip's
_KNOWN = _IN_SERIES | {*CLIP, *ROW_ID, *HINTS[0], *TAGS[0]}


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FileOptions):
    """A column that is given here is used instead of a guess."""

    caption_column: Column | None = None  # `caption` also stands for `caption_1`, `caption_2` and so on
    clip_column: Column | None = None
    hints_column: Column | None = None
    tags_column: Column | None = None
    annotator_column: Column | None = None
    competence_column: Column | None = None
    sample: int | None = None  # read only so many clips, drawn at random

    def __post_init__(self) -> None:
        if self.sample is not None:
            require_whole("sample", self.sample)

    def layout(self, tiers: Tiers = ANY_CAPTIONS) -> Layout:
        chosen = (self.caption_column, self.clip_column, self.hints_column, self.annotator_column)
        names = {simplified(name) for name in chosen if isinstance(name, str) and not name.isdecimal()}
        known, in_series = _KNOWN | names, _IN_SERIES | names
        if isinstance(self.caption_column, str):
            tiers = ((simplified(self.caption_column),), *tiers)

        def recognises(cell: str) -> bool:
            return simplified(cell) in known or stem(cell)[0] in in_series or bool(_FIELD.fullmatch(cell.strip()))

        return Layout(self, recognises, partial(rank, tiers=tiers), starts_with_ids=str(self.clip_column) == "1")


def stem(column: str) -> tuple[str, int | None]:
    """`Caption 2` is ("caption", 2)."""
    name = simplified(column)
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, None)


def words_of(column: str) -> set[str]:
    """`enCap` and `en_cap` have the words "en" and "cap"; the whole name counts as a word too."""
    return {word.lower() for word in _WORD.findall(column[:200])} | {stem(column)[0], simplified(column)}


def rank(column: str, tiers: Tiers) -> int:
    """How strongly a name suggests a role: by tier, and within one a usual name first. 0 if it does not."""
    words, name = words_of(column), stem(column)[0]
    for place, names in enumerate(tiers):
        if words.intersection(names) and (place == 0 or not _of_the_other_side(column, tiers)):
            return 2 * (len(tiers) - place) - (name not in names or name not in USUAL)
    return 0


def _of_the_other_side(column: str, tiers: Tiers) -> bool:
    """`gt_caption` is never a prediction, nor `generated_caption` a reference."""
    return bool(words_of(column).intersection(PREDICTION + REFERENCE).difference(*tiers))


def text_columns(
    columns: Columns, chosen: Column | None, *tiers: tuple[str, ...], option: str = "caption_column"
) -> list[str]:
    """One column of captions, or a numbered series of them in order."""
    if chosen is None:
        return best_of(fitting_columns(columns, tiers), columns, tiers, option)
    if column := columns.named(chosen):
        return [column]
    if series := [column for column in columns.cells if stem(column)[0] == simplified(str(chosen))]:
        return _in_order(series)
    raise columns.doubt(f"there is no column {chosen!r}", option)


def fitting_columns(columns: Columns, tiers: Tiers) -> list[str]:
    """Those whose values could be the captions."""
    names = [name for name in columns.own() if rank(name, tiers) or not _of_the_other_side(name, tiers)]
    possible = [name for name in names if not values.instead_of_captions(columns.cells[name])]
    usual = [name for name in possible if stem(name)[0] in USUAL]
    prose = {stem(name)[0] for name in possible if _reads_as_captions(columns, name, tiers)}
    prose |= {stem(name)[0] for name in usual if values.main_kind(columns.cells[name]) is not values.Kind.FIGURE}
    return [name for name in possible if stem(name)[0] in prose and _belongs(columns, name)] or usual


def _reads_as_captions(columns: Columns, name: str, tiers: Tiers) -> bool:
    cells = columns.cells[name]
    if not rank(name, tiers):
        is_prompt = columns.headed and len(cells) > 2 and cells.count(cells[0]) == len(cells)
        if is_prompt or simplified(name) in _KNOWN.union(HINTS[1], TAGS[1]):
            return False
    return values.holds_sentences(cells)


def _belongs(columns: Columns, name: str) -> bool:
    """Numbers that we gave the columns do not make them a series."""
    return columns.headed or len(columns.cells) == 1 or values.holds_sentences(columns.cells[name])


def best_of(fitting: list[str], columns: Columns, tiers: Tiers, option: str) -> list[str]:
    """The series with the most telling name; where names tell nothing, the one that is clearly prose."""
    if not fitting:
        for name in columns.own():
            if rank(name, tiers) and (found := values.instead_of_captions(columns.cells[name])):
                raise columns.doubt(f"{name!r} holds {found}", option)
        raise columns.doubt(f"no column is known to hold the {option.partition('_')[0]}s", option)
    top = max(rank(name, tiers) for name in fitting)
    best = [name for name in fitting if rank(name, tiers) == top]
    if not top:
        long = [name for name in best if values.mean_words(columns.cells[name]) >= 3]
        stems = {stem(name)[0] for name in long} if columns.headed else set()
        best = [name for name in best if name in long or stem(name)[0] in stems] or best
    if len({stem(name)[0] for name in best}) == 1:
        return _in_order(best)
    if all(columns.cells[name] == columns.cells[best[0]] for name in best):
        return best[:1]
    raise columns.doubt(f"{some_of(best)} could each hold the {option.partition('_')[0]}s", option)


def _in_order(series: list[str]) -> list[str]:
    return sorted(series, key=lambda column: stem(column)[1] or 0)
