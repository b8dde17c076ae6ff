"""A cell as the text, list or number that it stands for."""

import ast
import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.inputs import MAX_TEXT_LENGTH, is_missing
from simdiv.core.texts import PackedTexts, compact, holds_only_text
from simdiv.text.audioset import ontology

_PRINTED_LIST = re.compile(r"""\[\s*(?:['"].*['"],?\s*)?\]|\(['"](?=.*['"],).*['"],?\)""", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?")


def text_of(cell: Any) -> str:
    """Without the spaces around it; empty for a missing value."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, list | tuple):
        return ", ".join(map(text_of, cell))
    if is_missing(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def texts_of(cells: Sequence[Any]) -> Sequence[str]:
    if isinstance(cells, PackedTexts) and cells.is_stripped:
        return cells
    return compact(map(str.strip if holds_only_text(cells) else text_of, cells))


def composed(texts: Sequence[str]) -> Sequence[str]:
    """With one spelling for each accent: macOS writes them as separate characters."""
    return texts if all(map(str.isascii, texts)) else [unicodedata.normalize("NFC", text) for text in texts]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_in(cell: Any) -> list[Any] | None:
    """The list that a cell holds, even as pandas or NumPy print one into a CSV file; None if it holds none."""
    if isinstance(cell, list | tuple):
        return list(cell)
    if isinstance(cell, str) and len(cell) <= MAX_TEXT_LENGTH and _PRINTED_LIST.fullmatch(cell.strip()):
        if _STRING.sub("", cell).strip("[](), \r\n"):
            return None
        try:
            return list(map(_unquoted, _STRING.findall(cell)))
        except (SyntaxError, ValueError):
            return None
    return None


def _unquoted(literal: str) -> str:
    return ast.literal_eval(literal) if "\\" in literal else literal[1:-1]


def names_in(cell: Any) -> tuple[str, ...]:
    """Hints or tags: a list, or text with `;`, `|` or `,` between the names."""
    if type(cell) is str:
        return _split_names(cell.strip())
    if isinstance(cell, list | tuple):
        return _tidy_names(tuple(cell if holds_only_text(cell) else map(text_of, cell)))
    return _split_names(text_of(cell))


@lru_cache(maxsize=1 << 14)
def _tidy_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Rows repeat their lists, and lists their names; each is kept once."""
    return tuple(map(sys.intern, filter(None, map(str.strip, names))))


@lru_cache(maxsize=1 << 15)
def _split_names(text: str) -> tuple[str, ...]:
    if (listed := list_in(text)) is not None:
        return names_in(listed)
    if text.lower() == "null":  # YAML's word for none, which stays text so that a caption may read so
        return ()
    return names_in(re.split(r"[;|]", text) if re.search(r"[;|]", text) else _name_or_piece().findall(text))


@cache
def _name_or_piece() -> re.Pattern[str]:
    """Some of AudioSet's names have commas of their own: "Male speech, man speaking"."""
    names = sorted((entry.name for entry in ontology().values() if "," in entry.name), key=len, reverse=True)
    return re.compile(rf"\s*(?:{'|'.join(map(re.escape, names))})(?=\s*(?:,|$))|[^,]+", re.IGNORECASE)


def number_in(cell: Any, place: str) -> float:
    """A score, with a decimal point or a decimal comma. Scores are small, so neither ever groups thousands."""
    text = text_of(cell).replace("−", "-")
    if not _NUMBER.fullmatch(text[:100]) or not math.isfinite(number := float(text[:100].replace(",", "."))):
        raise InputError(f"{place}: expected a number, but found {text[:80]!r}.")
    return number
