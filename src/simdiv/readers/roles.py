"""The usual names of columns, as `simplified` spells them, and how to pick among them."""

import re
from dataclasses import dataclass

from simdiv.core.arrays import number_distinct
from simdiv.core.errors import some_of
from simdiv.readers.cells import texts_of
from simdiv.readers.columns import Columns, FileOptions, Layout, simplified

CAPTION = ("caption", "captions", "sentence", "sentences", "text", "description", "descriptions", "captiontext")
PREDICTION = ("prediction", "predictions", "captionpredicted", "predictedcaption", "candidate", "hypothesis", "pred")
REFERENCE = ("reference", "references", "ref", "refs", "captionreference")
# In order of preference.
CLIP = (
    *("filename", "file", "fname", "clip", "clipid", "clipname", "youtubeid", "ytid", "audioid", "imageid", "videoid"),
    *("audio", "audiofile", "audiopath", "image", "video", "wav", "recording", "path"),
)
ROW_ID = ("id", "key")  # a clip's only if nothing better is there
START = ("starttime", "startseconds")
HINTS = ("hints", "hint"), ("labels", "positivelabels", "audiosetlabels")
TAGS = ("tags", "tag"), ("keywords",)
ANNOTATOR = ("annotator", "annotators", "annotatorid", "annotatorids", "worker", "workerid")
COMPETENCE = ("competence", "competences")

_NUMBERED = re.compile(r"(\D+)([0-9]{1,4})")
_KNOWN = frozenset((*CAPTION, *PREDICTION, *REFERENCE, *CLIP, *ROW_ID, *HINTS[0], *TAGS[0], *ANNOTATOR))


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FileOptions):
    """A column that is named here is used instead of one with a usual name."""

    caption_column: str | None = None  # `caption` also stands for `caption_1`, `caption_2` and so on
    clip_column: str | None = None
    hints_column: str | None = None
    tags_column: str | None = None
    annotator_column: str | None = None
    competence_column: str | None = None

    def layout(self) -> Layout:
        chosen = (self.caption_column, self.clip_column, self.hints_column, self.annotator_column)
        known = _KNOWN | {simplified(name) for name in chosen if name}
        return Layout(self, lambda cell: stem(cell)[0] in known or simplified(cell) in known)


def stem(column: str) -> tuple[str, int | None]:
    """`Caption 2` is ("caption", 2)."""
    name = simplified(column)
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, None)


def text_columns(columns: Columns, chosen: str | None, *tiers: tuple[str, ...]) -> list[str]:
    """One column of captions, or a numbered series of them in order."""
    if chosen and (exact := [name for name in columns.cells if simplified(name) == simplified(chosen)]):
        return exact[:1]
    for names in [(simplified(chosen),)] if chosen else tiers:
        found = [column for column in columns.cells if stem(column)[0] in names]
        if len({stem(column)[0] for column in found}) > 1:
            raise columns.doubt(f"{some_of(found)} could each hold the captions", "caption_column")
        if found:
            return sorted(found, key=lambda column: stem(column)[1] or 0)
    problem = f"there is no column {chosen!r}" if chosen else "no column is known to hold the captions"
    raise columns.doubt(problem, "caption_column")


def clip_column(columns: Columns, chosen: str | None) -> str | None:
    """Several columns may name the clip, if they agree on which rows belong together."""
    found = [column for name in CLIP for column in columns.cells if simplified(column) == name]
    if chosen or not found:
        return columns.find("the clips' ids", "clip_column", chosen, ROW_ID)
    if len(found) > 1 and len({number_distinct(texts_of(columns.cells[name]))[1].tobytes() for name in found}) > 1:
        raise columns.doubt(f"{some_of(found)} could each name the clip, and they disagree", "clip_column")
    return found[0]
