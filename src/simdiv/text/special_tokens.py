"""Markers that a tokeniser leaves in decoded text. An unknown-word marker is none: it stands for a word."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

from simdiv.core.errors import warn
from simdiv.core.inputs import as_tuples
from simdiv.core.texts import blocks_from

Rows = TypeVar("Rows", bound=Sequence[Any])

_NAMES = "pad|[bes]os|eot|eoc|start|end|stop|go|cls|sep|mask"
_MARKER = re.compile(
    rf"(?i:</?(?:s|{_NAMES}|(?:start|end)_of_\w{{1,20}}|extra_id_\d{{1,4}})>)|\[(?:{_NAMES.upper()})\]"
    r"|<[|｜](?!unk)[^\s<>]{1,40}[|｜]>"
)


def without_special_tokens(rows: Rows) -> Rows | list[Any]:
    """Texts, or tuples of them, with spaces for the markers, so that every word keeps its place."""
    if not any(map(_has_marker, blocks_from(rows))):
        return rows
    warn("Special tokens, such as </s> or <pad>, were left out. To avoid them, decode with skip_special_tokens=True.")
    return [_blanked(row) if isinstance(row, str) else tuple(map(_blanked, row)) for row in rows]


def _has_marker(rows: list[Any]) -> bool:
    kinds = set(map(type, rows))
    whole = "\n".join(rows if kinds == {str} else chain.from_iterable(as_tuples(rows) if str in kinds else rows))
    return ("<" in whole or "[" in whole) and bool(_MARKER.search(whole))


def _blanked(text: str) -> str:
    return _MARKER.sub(lambda match: " " * len(match[0]), text)
