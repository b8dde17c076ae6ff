"""A bilingual dictionary, as rows of two spaces."""

import os
from collections.abc import Mapping
from typing import Any

import regex

from simdiv.core.errors import InputError
from simdiv.core.files import lines_of, read_text
from simdiv.core.inputs import as_text_rows
from simdiv.measures.sts.vectors.space import Space
from simdiv.text.words import folded

WordPairs = list[tuple[str, str]]
# Source rows, the most frequent first, each with the rows of its translations in the dictionary's order.
Translations = list[tuple[int, list[int]]]
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]")


def read_dictionary(source: Any, encoding: str) -> WordPairs:
    """From a file with two words a line, as MUSE has it, or from pairs."""
    if isinstance(source, str | os.PathLike):
        lines = enumerate((line.strip(" \t") for line in lines_of(read_text(source, encoding))), start=1)
        rows = {f"{source}, line {number}": _fields(line) for number, line in lines if _VISIBLE.search(line)}
    else:
        given = as_text_rows("dictionary", list(source.items()) if isinstance(source, Mapping) else source)
        rows = {f"dictionary[{index}]": row for index, row in enumerate(given)}
    for place, row in rows.items():
        if isinstance(row, str) or len(row) != 2:
            raise InputError(f"{place}: expected a word and its translation, but found {str(row)[:80]}.")
    return [(folded(word), folded(translation)) for word, translation in rows.values()]


def translations(pairs: WordPairs, source: Space, target: Space) -> Translations:
    """The pairs whose words both have vectors."""
    found: dict[int, list[int]] = {}
    for word, translation in pairs:
        if word in source.rows and translation in target.rows:
            found.setdefault(source.rows[word], []).append(target.rows[translation])
    if not found:
        raise InputError(
            f"No pair of the dictionary has its first word in {source.name} and its second in {target.name}."
        )
    backwards = {word for translation, word in pairs if word in source.rows and translation in target.rows}
    if len(backwards) > 2 * len(found):
        raise InputError(
            f"The dictionary seems to run the other way: {len(found):,} of its first words lead from {source.name} "
            f"to {target.name}, but {len(backwards):,} of its second words do."
        )
    return sorted(found.items())


def _fields(line: str) -> list[str]:
    """A word may hold a non-breaking space; with a tab between the two, any space."""
    return regex.split(r" *\t+ *" if "\t" in line else " +", line)
