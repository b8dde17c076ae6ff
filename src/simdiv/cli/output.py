"""Tables on a terminal."""

import re
import textwrap

from simdiv.core.tables import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDTH = 110


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "\n".join(_CONTROL.sub(" ", line) for line in (text.split("\n") if keep_lines else [text]))


def print_paragraph(text: str, bullet: str = "") -> None:
    print(textwrap.fill(printable(text), _WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet)))


def print_table(table: Table) -> None:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print(printable(table.title))
    for row in rows:
        cells = (
            cell.ljust(width) if column < table.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(cells).rstrip())
    if table.note:
        print_paragraph(table.note)
    print()
