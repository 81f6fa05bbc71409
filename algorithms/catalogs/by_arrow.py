"""The quick route for delimited text, where pyarrow is installed and all data rows are whole."""

from __future__ import annotations

import csv
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..feedback import Feedback
from .cells import SAMPLE_CELLS, are_numbers, with_numbers
from .dialects import TextTable
from .header import NUMBER, ODD_START, Cells, DamagedRowError
from .names import candidates

_BLOCK_BYTES = 2**20


def read_regular(
    text: TextTable, passed: list[Cells], feedback: Feedback
) -> tuple[Any, dict[str, Any]] | None:
    """The table and its ISO times, parsed; None if the file must be walked.

    The rows that are no data are added to `passed`.
    """
    path, dialect, header, mark = text.path, text.dialect, text.header, text.mark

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
    try:
        with (
            pyarrow.csv.open_csv(
                pa.OSFile(str(path)),
                pyarrow.csv.ReadOptions(
                    skip_rows=header.first,
                    column_names=names,
                    block_size=_BLOCK_BYTES,
                    encoding="utf8" if text.encoding == "utf-8-sig" else text.encoding,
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
            ) as reader,
            ThreadPoolExecutor(1) as pool,
        ):
            coming = pool.submit(next, reader, None)
            while (batch := coming.result()) is not None:
                coming = pool.submit(next, reader, None)
                whole = pc.match_substring_regex(batch[header.numeric[0]], f"^{NUMBER.pattern}")
                if header.numeric[0]:
                    odd = pc.match_substring_regex(batch[0], ODD_START.pattern)
                    whole = pc.and_not(whole, odd.fill_null(False))
                doubtful = pc.indices_nonzero(pc.invert(whole.fill_null(False))).to_pylist()
                keep = np.ones(len(batch), bool)
                for at in doubtful:
                    keep[at] = not passed_over(
                        [(c[at].as_py() or "").lstrip() for c in batch.columns]
                    )
                batches.append(batch if keep.all() else batch.filter(keep))
                feedback.progress(0.7 * min(len(batches) * _BLOCK_BYTES / size, 1.0))
            table = pa.Table.from_batches(batches, reader.schema)
    except pa.ArrowInvalid:
        return None
    # pyarrow closes an open quotation at the end of the file, and sees none after a space.
    if not len(table) or "\n" in (table[-1][-1].as_py() or ""):
        return None
    dates = {}

    def converted(name: str) -> Any:
        feedback.check()
        column = table[name]
        head = (column if column[:100].null_count < 50 else column.drop_null())[:SAMPLE_CELLS]
        cells = [cell for cell in head.unique().to_pylist() if cell]
        if any(cell != cell.strip() for cell in cells):
            column = pc.utf8_trim_whitespace(column)
            column = pc.if_else(pc.equal(column, ""), None, column)
        if candidates([name], "time") and not are_numbers(cells):
            times = _cast(column, pa.timestamp("us", "UTC"), pa.timestamp("us"))
            if times is not None:
                dates[name] = _series(times.cast(pa.timestamp("ms", times.type.tz), safe=False))
        return None if any(cell.startswith(' "') for cell in cells) else _typed(column, cells, mark)

    with ThreadPoolExecutor(2) as pool:
        columns = list(pool.map(converted, names))
    if any(column is None for column in columns):
        return None
    return with_numbers(zip(names, columns, strict=True), mark, feedback.watch), dates


def _typed(column: Any, cells: list[str], mark: str | None) -> Any:
    """A pandas column, or an array of text for `with_numbers` to judge."""
    if not are_numbers(cells) and cells[0].lower() not in ("true", "false"):
        return _series(column)
    plain = column
    if mark == ",":  # where a point marks thousands, and must fail
        plain = pc.replace_substring(pc.replace_substring(column, ".", "_"), ",", ".")
    numbers = _cast(plain, pa.int64(), pa.float64())
    return column.to_numpy() if numbers is None else _series(numbers)


def _series(column: Any) -> Any:
    """By way of a table, as only then is text handed over without a copy."""
    return pa.table([column], ["cells"]).to_pandas()["cells"]


def _cast(column: Any, *kinds: Any) -> Any:
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so each block is tried by itself.
            column[:100].cast(kind)
            return pa.chunked_array([block.cast(kind) for block in column.chunks], kind)
    return None
