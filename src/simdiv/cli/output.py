"""Tables on a terminal."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from simdiv.core.tables import Table, to_json

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDTH = 110
_NARROWEST_WRAP = 32


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "\n".join(_CONTROL.sub(" ", line) for line in (text.split("\n") if keep_lines else [text]))


def print_paragraph(text: str, bullet: str = "") -> None:
    print(textwrap.fill(printable(text), _WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet)))


def print_reading(lines: Sequence[str]) -> None:
    """How each file was read."""
    for line in lines:
        print_paragraph(line)
    print(end="\n" * bool(lines))


def print_table(table: Table) -> None:
    """The widest columns of text wrap, so that rows fit."""
    rows = [[printable(cell, keep_lines=True).split("\n") for cell in row] for row in (table.header, *table.rows)]
    widths = [max(len(line) for cell in column for line in cell) for column in zip(*rows, strict=True)]
    excess = sum(widths) + 2 * len(widths) - _WIDTH
    while excess > 0 and (widest := max(widths[: table.text_columns], default=0)) > _NARROWEST_WRAP:
        cut = min(excess, widest // 8)
        widths[widths.index(widest)] -= cut
        excess -= cut
    rows.insert(1, [["-" * width] for width in widths])
    print(printable(table.title))
    for row in rows:
        wrapped = (
            [piece for line in cell for piece in textwrap.wrap(line, max(width, 1), subsequent_indent="  ")]
            for cell, width in zip(row, widths, strict=True)
        )
        for line in zip_longest(*wrapped, fillvalue=""):
            cells = (
                cell.ljust(width) if column < table.text_columns else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
            print("  ".join(cells).rstrip())
    if table.note:
        print_paragraph(table.note)
    print()


def print_json(by_input: Mapping[str, object]) -> None:
    """One input's object by itself; several, under their names."""
    print(to_json(next(iter(by_input.values())) if len(by_input) == 1 else by_input))


def distinct_names(short: list[str], full: list[str]) -> list[str]:
    """The short names if they tell the inputs apart; otherwise the full ones, numbered if need be."""
    numbered = [f"{name} ({number})" for number, name in enumerate(full, start=1)]
    return next(names for names in (short, full, numbered) if len(set(names)) == len(names))
