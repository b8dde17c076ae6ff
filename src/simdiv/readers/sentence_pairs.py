"""Pairs of sentences with gold scores: a table, or SemEval's two files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simdiv.core.errors import InputError, unknown
from simdiv.core.files import FilePath, lines_of, read_text
from simdiv.core.items import Items
from simdiv.readers.captions import checked_texts
from simdiv.readers.cells import number_in, texts_of
from simdiv.readers.columns import Columns, FileOptions, Layout, simplified
from simdiv.readers.reader import read_columns, short_name

_FIRST = ("sentence1", "sent1", "s1", "text1", "sentencea", "texta", "first")
_SECOND = ("sentence2", "sent2", "s2", "text2", "sentenceb", "textb", "second")
_GOLD = ("gold", "goldscore", "gs"), ("score", "similarity", "similarityscore", "relatednessscore"), ("label",)
_LANGUAGES = ("languagepair", "languagepairs", "langpair", "languages", "lang", "language", "pair")
_ITEM = ("itemid", "item")


@dataclass(frozen=True, eq=False)
class PairTable:
    name: str
    pairs: list[tuple[str, str]]
    gold: list[float]
    language_pairs: list[str] | None = None
    item_ids: list[str] | None = None
    places: list[str] | None = None  # of each pair in its file
    reading: tuple[str, ...] = ()  # how it was read, a line for each file

    def items(self) -> Items:
        columns = {"id": self.item_ids, "place": self.places}
        return Items({name: cells for name, cells in columns.items() if cells}, self.reading)

    def inputs(self) -> dict[str, Any]:
        """For `cross_lingual_sts`."""
        optional = {"language_pairs": self.language_pairs, "item_ids": self.item_ids}
        return {"predictions": self.pairs, "references": self.gold} | optional

    def only(self, language_pairs: list[str]) -> "PairTable":
        have = [pair.lower() for pair in self.language_pairs or ()]
        wanted = {pair.lower() for pair in language_pairs}
        if missing := sorted(wanted - set(have)):
            raise unknown(f"language pair of {self.name}", missing[0], dict.fromkeys(have))
        rows = [row for row, pair in enumerate(have) if pair in wanted]
        columns: tuple[Any, ...] = self.pairs, self.gold, self.language_pairs, self.item_ids, self.places
        pairs, gold, codes, ids, places = (column and [column[row] for row in rows] for column in columns)
        return PairTable(self.name, pairs, gold, codes, ids, places, self.reading)


@dataclass(frozen=True, kw_only=True)
class PairOptions(FileOptions):
    first_column: str | None = None
    second_column: str | None = None
    score_column: str | None = None
    language_column: str | None = None
    item_column: str | None = None


def read_pairs(source: Any, gold: FilePath | None = None, **options: Any) -> PairTable:
    """Read a table of pairs, or SemEval's input file with its `gold` file.

    Options: first_column, second_column, score_column, language_column, item_column, encoding and sheet.
    """
    return pairs_from(source, PairOptions.of(options), gold)


def pairs_from(source: Any, options: PairOptions, gold: FilePath | None = None) -> PairTable:
    if gold is not None:
        return _semeval(source, gold, options.encoding)
    chosen = (options.first_column, options.second_column, options.score_column, options.language_column)
    known = {*_FIRST, *_SECOND, *_GOLD[0], *_GOLD[1], *_LANGUAGES, *(simplified(name) for name in chosen if name)}
    columns = read_columns(source, Layout(options, lambda cell: simplified(cell) in known))
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".txt" and "caption" in columns.cells:
        raise InputError(f"{source} has no header. For SemEval's input file, give its scores with gold (--gold).")
    return _pair_table(short_name(source), columns, options)


def _pair_table(name: str, columns: Columns, options: PairOptions) -> PairTable:
    first = columns.require("the first sentences", "first_column", options.first_column, _FIRST)
    second = columns.require("the second sentences", "second_column", options.second_column, _SECOND)
    gold = columns.require("the gold scores", "score_column", options.score_column, *_GOLD)
    languages = columns.find("the language pairs", "language_column", options.language_column, _LANGUAGES)
    items = columns.find("the items' ids", "item_column", options.item_column, _ITEM)
    sides = [checked_texts(columns.cells[side], columns, np.arange(len(columns))) for side in (first, second)]
    for side, sentences in zip((first, second), sides, strict=True):
        if "" in sentences:
            raise InputError(f"{columns.place(sentences.index(''))}: the cell under {side!r} is empty.")
    codes = texts_of(columns.cells[languages]) if languages else None
    return PairTable(
        name,
        list(zip(*sides, strict=True)),
        [number_in(cell, columns.place(row)) for row, cell in enumerate(columns.cells[gold])],
        codes and [f"{code}-{code}" if code.isalpha() else code for code in codes],
        texts_of(columns.cells[items]) if items else None,
        [f"{columns.unit} {number}" for number in columns.numbers],
    )


def aligned_lines(texts: dict[str, str]) -> list[list[str]]:
    """The lines of files that correspond line by line. Empty lines at the end do not count."""
    files = [lines_of(text.rstrip()) for text in texts.values()]
    (first_name, first), *others = zip(texts, files, strict=True)
    for name, lines in others:
        if len(lines) != len(first):
            raise InputError(f"{name} has {len(lines)} lines, but {first_name} has {len(first)}.")
    return files


def _semeval(inputs: FilePath, gold: FilePath, encoding: str) -> PairTable:
    """A pair whose gold line is empty was not scored, and is left out, as by SemEval's own script."""
    lines, scores = (lines_of(read_text(path, encoding).removesuffix("\n")) for path in (inputs, gold))
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    if len(scores) < len(lines) or any(map(str.strip, scores[len(lines) :])):
        raise InputError(f"{gold} has {len(scores)} lines, but {inputs} has {len(lines)}.")
    pairs, values, places = [], [], []
    for number, (line, score) in enumerate(zip(lines, scores, strict=False), start=1):
        if score.strip():
            first, second, *_ = [*line.split("\t"), ""]
            if not first.strip() or not second.strip():
                raise InputError(f"{inputs}, line {number}: expected two sentences with a tab between them.")
            pairs.append((first.strip(), second.strip()))
            values.append(number_in(score, f"{gold}, line {number}"))
            places.append(f"line {number}")
    return PairTable(short_name(inputs), pairs, values, places=places)
