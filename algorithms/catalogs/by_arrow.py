"""The quick route for delimited text, where pyarrow is installed and all data rows are whole."""

from __future__ import annotations

import csv
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..feedback import Feedback
from .cells import are_numbers, note_passed, with_numbers
from .header import ODD_START, Cells, DamagedRowError, Header
from .names import candidates

if TYPE_CHECKING:
    from .delimited import Dialect

_BLOCK_BYTES = 2**20


def read_regular(
    path: Path,
    encoding: str,
    dialect: Dialect,
    header: Header,
    mark: str | None,
    feedback: Feedback,
) -> tuple[Any, dict[str, Any]] | None:
    """The table, and its ISO times parsed; None if the file must be walked."""
    passed: list[Cells] = []

    def passed_over(cells: Cells) -> bool:
        with suppress(DamagedRowError):
            if header.data(cells) is None:
                passed.append(cells)
                return True
        return False

    def on_odd_row(row: Any) -> str:
        single = "\n" not in row.text and (rows := dialect.each([row.text]))
        return "skip" if single and passed_over(rows[0]) else "error"

    names, batches, size = header.names, [], path.stat().st_size
    if not header.numeric or not dialect.delimiter.isascii():
        return None
    try:
        with pyarrow.csv.open_csv(
            pa.OSFile(str(path)),
            pyarrow.csv.ReadOptions(
                skip_rows=header.first,
                column_names=names,
                block_size=_BLOCK_BYTES,
                encoding="utf8" if encoding == "utf-8-sig" else encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quoting != csv.QUOTE_NONE and '"',
                newlines_in_values=True,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ) as reader:
            for batch in reader:
                number = pc.match_substring_regex(batch[header.numeric[0]], r"^\s*[+-]?\.?\d")
                odd = pc.match_substring_regex(batch[0], ODD_START.pattern).fill_null(False)
                doubtful = pc.indices_nonzero(pc.or_(pc.invert(number.fill_null(False)), odd))
                keep = np.ones(len(batch), bool)
                for at, row in zip(
                    doubtful.to_pylist(), batch.take(doubtful).to_pylist(), strict=True
                ):
                    keep[at] = not passed_over([(cell or "").lstrip() for cell in row.values()])
                batches.append(batch if keep.all() else batch.filter(keep))
                feedback.progress(0.7 * min(len(batches) * _BLOCK_BYTES / size, 1.0))
            table = pa.Table.from_batches(batches, reader.schema)
    except pa.ArrowInvalid:
        return None
    # pyarrow closes an open quotation at the end of the file, and sees none after a space.
    if not len(table) or "\n" in (table[-1][-1].as_py() or ""):
        return None
    columns, dates = {}, {}
    for name, column in zip(names, table.columns, strict=True):
        feedback.check()
        head = (column if column[:100].null_count < 50 else column.drop_null())[:2000]
        cells = [cell for cell in head.unique().to_pylist() if cell]
        if any(cell.startswith(' "') for cell in cells):
            return None
        if any(cell != cell.strip() for cell in cells):
            column = pc.utf8_trim_whitespace(column)
            column = pc.if_else(pc.equal(column, ""), None, column)
        columns[name] = _typed(column, cells, mark)
        if candidates([name], "time") and not are_numbers(cells):
            zoned = (pa.timestamp("us", "UTC"), pa.timestamp("us"))
            if (times := _cast(column, *zoned)) is not None:
                dates[name] = times.cast(pa.timestamp("ms", times.type.tz), safe=False).to_pandas()
    note_passed(header, passed, feedback)
    return with_numbers(columns, mark, feedback.watch), dates


def _typed(column: Any, cells: list[str], mark: str | None) -> Any:
    """A pandas column, or an array of text for `with_numbers` to judge."""
    if not are_numbers(cells) and cells[0].lower() not in ("true", "false"):
        return column.to_pandas()
    plain = column
    if mark == ",":  # where a point marks thousands, and must fail
        plain = pc.replace_substring(pc.replace_substring(column, ".", "_"), ",", ".")
    numbers = _cast(plain, pa.int64(), pa.float64())
    return column.to_numpy() if numbers is None else numbers.to_pandas()


def _cast(column: Any, *kinds: Any) -> Any:
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so each block is tried by itself.
            column[:100].cast(kind)
            return pa.chunked_array([block.cast(kind) for block in column.chunks], kind)
    return None
