"""A cleaned dataset for a visitor: what went and why, and the files to take away."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from simdiv.core.errors import warn
from simdiv.core.tables import Table
from simdiv.demos.answer import Download, as_csv
from simdiv.jobs.clean import DETAIL_COLUMN, REASON_COLUMN, Cleaning
from simdiv.jobs.row_files import write_rows
from simdiv.readers.cells import counted, text_of
from simdiv.readers.rows import StoredRows
from simdiv.views.formats import FORMULA


@dataclass(frozen=True)
class Cleaned:
    stored: StoredRows
    cleaning: Cleaning

    def summary(self) -> str:
        total = counted(len(self.stored.columns), "row")
        if not self.cleaning.removed:
            return f"Cleaning removes none of the {total}."
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in self.cleaning.reasons.items())
        return f"The cleaned file keeps {len(self.cleaning.kept):,} of {total}. Removed: {reasons}."

    def tables(self) -> list[Table]:
        cells = self.stored.columns.cells
        rows = [
            [self.stored.place(row), "\n".join(text_of(cells[name][row]) for name in self.stored.text_columns), *why]
            for row, why in self.cleaning.removed.items()
        ]
        return [Table("Removed rows", ["Place", "Captions", "Reason", "Matches"], rows, text_columns=4)] if rows else []

    def downloads(self) -> list[Download]:
        """CSV may meet a spreadsheet, so it is made safe for one. The other file has every cell as it was."""
        kept = [self._row(row) for row in self.cleaning.kept.tolist()]
        removed = [
            self._row(row) | {REASON_COLUMN: why.reason, DETAIL_COLUMN: why.detail}
            for row, why in self.cleaning.removed.items()
        ]
        label, ending = ("Parquet", ".parquet") if self._is_parquet else ("JSONL", ".jsonl")
        if marked := sum(1 for row in kept for cell in row.values() if isinstance(cell, str) and FORMULA.match(cell)):
            warn(
                f"In the cleaned CSV, an apostrophe stands before {counted(marked, 'cell')} that a spreadsheet would "
                f"run as a formula, such as an id that starts with “-”. For a program, take the {label} file."
            )
        exact = partial(write_rows, self.stored, self.cleaning.kept, {})
        return [
            *[as_csv(kept, "cleaned CSV", ".cleaned.csv")] * bool(kept),
            Download(f"cleaned {label}", f".cleaned{ending}", exact),
            *[as_csv(removed, "removed rows", ".removed.csv")] * bool(removed),
        ]

    @property
    def _is_parquet(self) -> bool:
        return self.stored.files[0].suffix.lower() == ".parquet"

    def _row(self, row: int) -> dict[str, Any]:
        return {name: cells[row] for name, cells in self.stored.columns.cells.items()}
