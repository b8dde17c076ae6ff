"""Pairs of sentences with gold scores: a table, or SemEval's two files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simdiv.core.errors import InputError, some_of, unknown, warn
from simdiv.core.files import MAX_FILE_BYTES, FilePath, lines_of, read_text
from simdiv.core.keywords import given, public
from simdiv.readers import values
from simdiv.readers.captions import checked_texts
from simdiv.readers.cells import counted, list_in, number_in, text_of, texts_of
from simdiv.readers.columns import Column, Columns, FileOptions, Layout, pick, simplified
from simdiv.readers.places import Places
from simdiv.readers.reader import is_path, read_columns, require_use, short_name

_FIRST = ("sentence1", "sent1", "s1", "text1", "sentencea", "texta", "first")
_SECOND = ("sentence2", "sent2", "s2", "text2", "sentenceb", "textb", "second")
_GOLD = ("gold", "goldscore", "gs"), ("score", "similarity", "similarityscore", "relatednessscore"), ("label",)
_LANGUAGES = ("languagepair", "languagepairs", "langpair", "languages", "lang", "language", "pair")
_ITEM = ("itemid", "item")
_NO_LANGUAGES = (values.Kind.FIGURE, values.Kind.NESTED)
_SCORE = re.compile(r"[-+−]?(?:(?:100|[1-9]?[0-9])(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_BETWEEN_SENTENCES = re.compile(r"[\r\n\t]+|\\n")  # SemRel has each of these, the last as two characters


@dataclass(frozen=True, eq=False)
class PairTable:
    name: str
    pairs: list[tuple[str, str]]
    gold: list[float]
    language_pairs: list[str] | None = None
    item_ids: list[str] | None = None
    places: Places | None = None  # of each pair in its file
    reading: tuple[str, ...] = ()  # how it was read, a line for each file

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
        columns: tuple[Any, ...] = self.pairs, self.gold, self.language_pairs, self.item_ids
        pairs, gold, codes, ids = (column and [column[row] for row in rows] for column in columns)
        places = self.places and self.places[np.array(rows)]
        return PairTable(self.name, pairs, gold, codes, ids, places, self.reading)


@dataclass(frozen=True, kw_only=True)
class PairOptions(FileOptions):
    first_column: Column | None = None
    second_column: Column | None = None
    score_column: Column | None = None
    language_column: Column | None = None
    item_column: Column | None = None


@public
def read_pairs(
    source: Any,
    gold: FilePath | None = None,
    *,
    first_column: Column | None = None,
    second_column: Column | None = None,
    score_column: Column | None = None,
    language_column: Column | None = None,
    item_column: Column | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    most_bytes: int = MAX_FILE_BYTES,
) -> PairTable:
    """Read a table of pairs, or SemEval's input file with its `gold` file. `reading` says how it was understood.

    Give a column, by its name or its number from 1, only where the reader cannot tell or guesses wrongly.
    """
    options = PairOptions(**given(locals(), "source", "gold"))
    require_use([source], sheet, encoding)
    return pairs_from(source, options, gold)


def pairs_from(source: Any, options: PairOptions, gold: FilePath | None = None) -> PairTable:
    chosen = {option: name for option, name in vars(options).items() if option.endswith("_column") and name is not None}
    if gold is not None:
        if chosen or not is_path(source):
            raise InputError("gold (--gold) is for SemEval's input file, which has no columns to choose from.")
        return _semeval(source, gold, options)
    names = {simplified(name) for name in chosen.values() if isinstance(name, str) and not name.isdecimal()}
    texts = {*_FIRST, *_SECOND, *names}
    known = texts.union(_GOLD[0], _GOLD[1], _LANGUAGES)
    layout = Layout(options, lambda cell: simplified(cell) in known, lambda name: simplified(name) in texts)
    return _pair_table(short_name(source), read_columns(source, layout), options)


def _pair_table(name: str, columns: Columns, options: PairOptions) -> PairTable:
    if not len(columns):
        raise InputError(f"{columns.source} holds no pairs.")
    sides, sentences = _sentences(columns, options)
    gold = _gold_column(columns, options)
    # Files without a header follow SemEval, where a pair without a score was not rated.
    rows = np.flatnonzero([columns.headed or bool(score) for score in texts_of(columns.cells[gold])])
    if len(rows) < len(columns):
        warn(f"{columns.source}: {counted(len(columns) - len(rows), 'pair')} without a score left out.")
    for side, texts in zip((sides[0], sides[-1]), sentences, strict=True):
        if empty := [row for row in rows.tolist() if not texts[row]]:
            raise InputError(f"{columns.place(empty[0])}: the cell under {side!r} is empty.")
    languages = columns.find("the language pairs", "language_column", options.language_column, _LANGUAGES)
    if languages and options.language_column is None and values.main_kind(columns.cells[languages]) in _NO_LANGUAGES:
        languages = None
    items = columns.find("the items' ids", "item_column", options.item_column, _ITEM)
    codes = pick(texts_of(columns.cells[languages]), rows) if languages else None
    used = {"scores": gold, "language pairs": languages, "items": items}
    origins = [f"sentences from {' and '.join(map(repr, sides))}"]
    origins += [f"{what} from {column!r}" for what, column in used.items() if column]
    return PairTable(
        name,
        pick(list(zip(*sentences, strict=True)), rows),
        [number_in(columns.cells[gold][row], columns.place(row)) for row in rows.tolist()],
        codes and [f"{code}-{code}" if code.isalpha() else code for code in codes],
        pick(texts_of(columns.cells[items]), rows) if items else None,
        Places.of(columns.unit, pick(columns.numbers, rows)),
        (f"{columns.source}: {_pair_count(len(rows), len(columns))}; {', '.join(origins)}",),
    )


def _sentences(columns: Columns, options: PairOptions) -> tuple[list[str], list[list[str]]]:
    """The two columns of sentences, or the one whose cells hold both; and the sentences of each side."""
    first = columns.find("the first sentences", "first_column", options.first_column, _FIRST)
    second = columns.find("the second sentences", "second_column", options.second_column, _SECOND)
    named = [name for name in (first, second) if name]
    prose = (
        []
        if len(named) == 2
        else [name for name in columns.own() if name not in named and _is_prose(columns.cells[name])]
    )
    if len(named + prose) > 2:
        prose = [name for name in prose if values.mean_words(columns.cells[name]) >= 3]
    sides = prose + named if first is None else named + prose
    rows = np.arange(len(columns))
    if len(sides) == 2:
        return sides, [list(checked_texts(columns.cells[side], columns, rows)) for side in sides]
    halves = [
        list_in(cell) or _BETWEEN_SENTENCES.split(text_of(cell)) for side in sides[:1] for cell in columns.cells[side]
    ]
    if len(sides) != 1 or sum(len(half) == 2 for half in halves) <= len(halves) / 2:
        problem = f"{some_of(sides)} could each hold sentences" if sides[1:] else "two columns of sentences are needed"
        raise columns.doubt(problem, "second_column" if first else "first_column")
    if odd := [row for row, half in enumerate(halves) if len(half) != 2]:
        raise InputError(f"{columns.place(odd[0])}: expected two sentences under {sides[0]!r}, each on its own line.")
    return sides, [list(checked_texts(side, columns, rows)) for side in zip(*halves, strict=True)]


def _is_prose(cells: Sequence[Any]) -> bool:
    """Notes that only some rows have, such as the STS Benchmark's sources, are not."""
    spread = cells[:: len(cells) // values.SAMPLE_SIZE + 1]
    return len(values.sample(spread)) >= values.MOST * len(spread) and values.holds_sentences(cells)


def _gold_column(columns: Columns, options: PairOptions) -> str:
    """By name, or else the one column of numbers that are no ids or years."""
    if named := columns.find("the gold scores", "score_column", options.score_column, *_GOLD):
        return named
    some = {name: texts_of(values.sample(columns.cells[name])) for name in columns.own()}
    numeric = [
        name for name, texts in some.items() if texts and sum(map(bool, map(_SCORE.fullmatch, texts))) > len(texts) / 2
    ]
    possible = [
        name for name in numeric if not values.is_counter(columns.cells[name]) and not simplified(name).endswith("id")
    ]
    found = [name for name in possible if len(set(some[name])) > 1] or possible
    if not columns.headed:
        found = [name for name in found if not all(map(str.isdecimal, some[name]))] or found
    if len(found) == 1:
        return found[0]
    if not numeric and not columns.headed:
        raise InputError(
            f"{columns.source} has no header and no scores. For SemEval's input file, give them with gold (--gold)."
        )
    problem = (
        f"{some_of(found)} could each hold the gold scores" if found else "no column is known to hold the gold scores"
    )
    raise columns.doubt(problem, "score_column")


def _pair_count(scored: int, total: int) -> str:
    return counted(scored, "pair") + (f" ({total - scored:,} without a score left out)" if scored < total else "")


def aligned_lines(texts: dict[str, str]) -> list[list[str]]:
    """The lines of files that correspond line by line. Empty lines at the end do not count."""
    files = [lines_of(text.rstrip()) for text in texts.values()]
    (first_name, first), *others = zip(texts, files, strict=True)
    for name, lines in others:
        if len(lines) != len(first):
            raise InputError(f"{name} has {len(lines)} lines, but {first_name} has {len(first)}.")
    return files


def _semeval(inputs: FilePath, gold: FilePath, options: PairOptions) -> PairTable:
    """A pair whose gold line is empty was not scored, and is left out, as by SemEval's own script."""
    texts = (read_text(path, options.encoding, options.most_bytes) for path in (inputs, gold))
    lines, scores = (lines_of(text.removesuffix("\n")) for text in texts)
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    if len(scores) < len(lines) or any(map(str.strip, scores[len(lines) :])):
        raise InputError(f"{gold} has {len(scores)} lines, but {inputs} has {len(lines)}.")
    pairs, ratings, numbers = [], [], []
    for number, (line, score) in enumerate(zip(lines, scores, strict=False), start=1):
        if score.strip():
            first, second, *_ = [*line.split("\t"), ""]
            if not first.strip() or not second.strip():
                raise InputError(f"{inputs}, line {number}: expected two sentences with a tab between them.")
            pairs.append((first.strip(), second.strip()))
            ratings.append(number_in(score, f"{gold}, line {number}"))
            numbers.append(number)
    line = f"{inputs}: {_pair_count(len(pairs), len(lines))}; sentences from the first two columns, scores from {gold}"
    return PairTable(short_name(inputs), pairs, ratings, places=Places.of("line", numbers), reading=(line,))
