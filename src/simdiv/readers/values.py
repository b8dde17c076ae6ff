"""What a column's values look like. A sample stands for the column, so a guess costs the same at any size."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from simdiv.readers.cells import list_in, text_of

SAMPLE_SIZE = 200
MOST = 0.8  # the share that decides; real files have a few odd rows

MEDIA_ENDING = (
    r"\.(?i:wav|flac|mp3|ogg|opus|m4a|aac|aiff?|jpe?g|png|gif|webp|bmp|tiff?|dcm|mp4|avi|mkv|webm|mov|np[yz]|pt|h5|pkl)"
)
LEADING_FILE = re.compile(rf"(.{{1,200}}?{MEDIA_ENDING}(?:\S*#\S*)?)(?:[\s,;|:]+|$)")
_FILE = re.compile(rf"(?:{MEDIA_ENDING}(?:#\S*)?$|^https?://\S+$)")
_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")  # Thai to Burmese, Khmer, Kana, Han
_CODE = re.compile(r"(?=.*(?:[0-9_/]|[a-z][A-Z]))[\w./\\-][!-~]*", re.ASCII)
_PRINTED_RECORD = re.compile(r"""\[?\{['"]\w+['"]: ?|\[\[['"]""")
_TOKEN_IDS = re.compile(r"(?:tensor\()?\[[\d\s,]+\]\)?")
_WHOLE = re.compile(r"-?[0-9]{1,18}(?:\.0+)?")


class Kind(Enum):
    SENTENCE = auto()  # two words or more
    WORD = auto()
    CODE = auto()  # such as video7010 or v_kite
    FILE = auto()  # a media file's name, or an address
    FIGURE = auto()  # digits and no letters: a number, a date, a time
    NESTED = auto()


def kind_of(cell: Any) -> Kind:
    if isinstance(cell, list | tuple | dict) or _PRINTED_RECORD.match(text := text_of(cell)):
        return Kind.NESTED
    if _FILE.search(text[-300:]):
        return Kind.FILE
    text = text[:300]
    if not _LETTER.search(text):
        return Kind.FIGURE if any(map(str.isdigit, text)) else Kind.WORD
    if word_count(text) > 1:
        return Kind.SENTENCE
    return Kind.CODE if _CODE.fullmatch(text) else Kind.WORD


def word_count(text: str) -> int:
    """Roughly: scripts without spaces count two characters to a word."""
    text = text[:1000]
    return max(sum(bool(_LETTER.search(piece)) for piece in text.split()), len(_UNSPACED.findall(text)) // 2)


def sample(cells: Sequence[Any], size: int = SAMPLE_SIZE) -> list[Any]:
    """Cells that are not empty, from all over the column."""
    spread = cells[:: len(cells) // size + 1]
    return [cell for cell in spread if (cell if isinstance(cell, list | tuple | dict) else text_of(cell))]


def pieces(cells: Sequence[Any]) -> list[Any]:
    """A sample, with lists opened."""
    return sample([piece for cell in sample(cells) for piece in (list_in(cell) or [cell])[:SAMPLE_SIZE]])


def main_kind(cells: Sequence[Any], share: float = MOST) -> Kind | None:
    kinds = Counter(map(kind_of, sample(cells)))
    return next((kind for kind, count in kinds.most_common(1) if count >= share * kinds.total()), None)


def holds_sentences(cells: Sequence[Any]) -> bool:
    kinds = list(map(kind_of, pieces(cells)))
    return bool(kinds) and 2 * kinds.count(Kind.SENTENCE) >= len(kinds)


def mean_words(cells: Sequence[Any]) -> float:
    counts = [word_count(text_of(piece)) for piece in pieces(cells)]
    return sum(counts) / max(len(counts), 1)


def instead_of_captions(cells: Sequence[Any]) -> str | None:
    """What a column holds, if that rules out captions."""
    some, opened = sample(cells), pieces(cells)
    if not opened:
        return None
    if main_kind(opened) is Kind.FILE:
        return "file names"
    if _mostly([isinstance(cell, str) and bool(LEADING_FILE.match(cell)) and "." in cell.split()[0] for cell in some]):
        return "text that starts with file names"
    if _mostly([isinstance(cell, str) and bool(_PRINTED_RECORD.match(cell)) for cell in some]):
        return "records printed as text"
    lists = list(filter(None, map(list_in, some)))
    if _mostly([bool(_TOKEN_IDS.fullmatch(str(cell))) for cell in some]) or (
        lists and main_kind(opened) is Kind.FIGURE
    ):
        return "token ids, which must be decoded first"
    if sum(map(len, lists)) > 5 * len(some) and not {Kind.SENTENCE, Kind.CODE} & set(map(kind_of, opened)):
        return "lists of single words, which must be joined first"
    return None


def could_be_ids(cells: Sequence[Any]) -> bool:
    """Names or whole numbers: no prose, lists or measurements."""
    some = sample(cells)
    kind = main_kind(some, share=0.5)
    if kind is Kind.FIGURE:
        return not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*|\[.*", text_of(cell)[:40]) for cell in some)
    return bool(some) and kind is not Kind.NESTED and (kind is not Kind.SENTENCE or mean_words(some) < 3)


def is_counter(cells: Sequence[Any]) -> bool:
    """Whether a column just numbers the rows, from 0 or 1."""
    texts = list(map(text_of, cells[:SAMPLE_SIZE]))
    if not texts or not all(map(_WHOLE.fullmatch, texts)):
        return False
    return {int(text.partition(".")[0]) - place for place, text in enumerate(texts)} in ({0}, {1})


def _mostly(flags: list[bool]) -> bool:
    return bool(flags) and sum(flags) >= MOST * len(flags)
