"""Text tables: CSV in any dialect, FDSN text, and columns apart by spaces or of fixed width.

pyarrow or pandas reads a regular file. Any other is walked row by row, which also names a line at fault.
"""

from __future__ import annotations

import csv
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DensiclustError
from ..feedback import Feedback
from .catalog import Rows
from .cells import are_numbers, note_passed, table_of, with_numbers
from .header import (
    NUMBER,
    ODD_START,
    TITLE_ROWS,
    Cells,
    DamagedRowError,
    Header,
    find_header,
    header_row,
    usual_width,
)
from .names import is_unknown, recognised
from .numbers import MARKS, decimal_mark, is_number, is_numeric
from .times import kind_of

CHUNK_ROWS = 2**15  # between two reports of progress
_DELIMITERS = {"tab": "\t", "bar": "|", "semicolon": ";", "comma": ",", "space": " "}
_SAMPLE_LINES, _SAMPLE_BYTES = 2000, 2**22
_END = "\uffff"  # no text holds this sign
# A word of a header without delimiters, with any unit in brackets after it.
_WORD = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: Any = csv.QUOTE_MINIMAL
    starts: tuple[int, ...] = ()  # where each column after the first begins, at a fixed width

    def split(self, lines: Iterable[str]) -> Any:
        delimiter = self.delimiter
        if self.starts:
            lines, delimiter = map(self._cut, lines), "\t"
        elif delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=self.quoting)

    def each(self, lines: Iterable[str]) -> list[Cells]:
        """Lines split one by one, so that a stray quotation mark in a title swallows nothing."""
        try:
            return [
                next(self.split([line if self.starts else line.rstrip("\n")]), []) for line in lines
            ]
        except csv.Error:
            return []

    def _cut(self, line: str) -> str:
        """Each word goes whole to the column that holds its middle."""
        cells: list[list[str]] = [[] for _ in range(len(self.starts) + 1)]
        for word in re.finditer(r"\S+", line.expandtabs()):
            cells[bisect(self.starts, (word.start() + word.end()) // 2)].append(word[0])
        text = "\t".join(map(" ".join, cells))
        return text if line.endswith("\n") else text.rstrip("\t")


def read(path: Path, options: Mapping[str, Any], feedback: Feedback) -> Rows:
    return _Reader(path, options["encoding"] or "utf-8", options, feedback).rows()


class _Reader:
    def __init__(
        self, path: Path, encoding: str, options: Mapping[str, Any], feedback: Feedback
    ) -> None:
        self.path, self.feedback, self.options = path, feedback, options
        self.encoding = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        lines: list[str] = []
        with self.path.open(encoding=self.encoding) as file:
            while len(lines) < _SAMPLE_LINES and file.buffer.tell() < _SAMPLE_BYTES:
                if not (line := file.readline(_SAMPLE_BYTES)):
                    break
                lines.append(line)
        if not lines:
            raise DensiclustError(f"{path.name} is empty, so download or export it again.")
        if any("\0" in line for line in lines):
            raise DensiclustError(
                f"{path.name} holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text, "
                "or set ENCODING to utf-16-le."
            )
        self.dialect, self.header = _layout(lines, options, path.name)
        self.mark = MARKS.get(options["decimal_mark"]) or self._mark()

    def rows(self) -> Rows:
        header, found = self.header, None
        if header.numeric and not (header.ragged or self.dialect.starts):
            try:
                from .by_arrow import read_regular
            except ImportError:
                found = self._by_pandas()
            else:
                how = (self.encoding, self.dialect, header, self.mark, self.feedback)
                spaced = self.dialect.delimiter == " "
                found = self._by_pandas() if spaced else read_regular(self.path, *how)
        if found:
            dates = {} if self.options.get("time_format") else found[1]
            return Rows(found[0], self._place, self.mark, dates=dates)
        passed: list[Cells] = []
        rows = (cells for _, cells in self._walk(passed))
        table = table_of(header.names, rows, self.mark, self.feedback.watch)
        note_passed(header, passed, self.feedback)
        return Rows(table, self._place, self.mark)

    def _by_pandas(self) -> tuple[Any, dict[str, Any]] | None:
        """As `read_regular`, for a file with nothing but whole rows under its header."""
        header, delimiter, chunks = self.header, self.dialect.delimiter, []
        columns = enumerate(zip_longest(*header.sample, fillvalue=""))
        numeric = {at for at, cells in columns if any(cells) and are_numbers(set(cells))}
        texts = [at for at in range(len(header.names)) if at not in numeric]
        with self.path.open(encoding=self.encoding) as file, suppress(ValueError):
            signs = sum(line.count(delimiter) for line in islice(file, header.first, None))
            file.seek(0)
            for _ in range(header.first):
                file.readline()
            for chunk in pd.read_csv(
                file, sep=r"\s+" if delimiter == " " else delimiter, quoting=self.dialect.quoting,
                header=None, dtype=dict.fromkeys(texts, object), decimal=self.mark or ".",
                keep_default_na=False, na_values=[""], skipinitialspace=True, low_memory=False,
                chunksize=CHUNK_ROWS,
            ):  # fmt: skip
                odd = any(
                    kind.kind not in "if" for at, kind in chunk.dtypes.items() if at in numeric
                )
                if odd or chunk.shape[1] != len(header.names):
                    return None
                chunks.append(chunk)
                self.feedback.progress(0.8 * file.buffer.tell() / self.path.stat().st_size)
            table = pd.concat(chunks, ignore_index=True)
            cells = {at: table[at].to_numpy(object, na_value="") for at in texts}
            # pandas pads a short row, which then shows in the count of delimiters.
            signs -= sum("".join(each).count(delimiter) for each in cells.values())
            padded = signs != table.size - len(table)
            if table.iloc[:, -1].isna().any() if delimiter == " " else padded:
                return None
            key = table[header.numeric[0]]
            odd_rows = key.isna().any() or any(map(ODD_START.match, cells.get(0, ())))
            if odd_rows or (key.dtype == object and not all(map(NUMBER.match, key))):
                return None
            note_passed(header, [], self.feedback)
            typed = ((name, cells.get(at, table[at])) for at, name in enumerate(header.names))
            return with_numbers(typed, self.mark, self.feedback.watch), {}
        return None

    def _mark(self) -> str | None:
        names, sample = self.header.names, self.header.sample
        mark = decimal_mark(islice(chain.from_iterable(sample), 5000))
        if mark or self.dialect.delimiter == ",":
            return mark or "."
        # All read both ways, as 46,290 does; but degrees have no thousands.
        if latitude := recognised(names, "latitude"):
            at = names.index(latitude)
            return "," if any("," in "".join(row[at : at + 1]) for row in sample) else "."
        return None

    def _walk(self, passed: list[Cells]) -> Iterator[tuple[int, Cells]]:
        """Each row of data after its line number; an error at the first damaged one."""
        header, size, line = self.header, self.path.stat().st_size, self.header.first + 1
        with self.path.open(encoding=self.encoding) as file:
            # An open quotation swallows the mark at the end.
            reader = self.dialect.split(chain(islice(file, header.first, None), [_END]))
            with suppress(csv.Error):  # a field past csv's limit of size
                for count, cells in enumerate(reader):
                    if cells and cells[-1].endswith(_END):
                        if cells[0] == _END:
                            return
                        break
                    if count % CHUNK_ROWS == 0:
                        self.feedback.progress(min(file.buffer.tell() / size, 1.0))
                    try:
                        data = header.data(cells)
                    except DamagedRowError:
                        raise DensiclustError(
                            f"Line {line} of {self.path.name} has {len(cells)} field"
                            f"{'s' * (len(cells) != 1)} where {len(header.names) - header.ragged} "
                            "are due; mend or remove that line, or set DELIMITER or HEADER_ROW."
                        ) from None
                    if data:
                        yield line, data
                    else:
                        passed.append(cells)
                    line = header.first + reader.line_num + 1
        raise DensiclustError(
            f"Line {line} of {self.path.name} opens a quotation that never closes, so the file is "
            "cut short or damaged there; mend that line."
        )

    def _place(self, row: int) -> str:
        return f"line {next(islice(self._walk([]), row, None))[0]}"


def _layout(lines: list[str], options: Mapping[str, Any], name: str) -> tuple[Dialect, Header]:
    """The delimiter with which a header best names coordinates, or else which gives most numbers."""
    given = str(options["delimiter"] or "").replace("\\t", "\t")
    if len(given := _DELIMITERS.get(given.casefold(), given)) > 1 or given in ('"', "\n", "\r"):
        raise DensiclustError(f"DELIMITER must be one sign, or one of {', '.join(_DELIMITERS)}.")
    top, tried = lines[: max(TITLE_ROWS, options["header_row"] or 0) + 100], []
    for delimiter in [given] if given else _DELIMITERS.values():
        if not given and delimiter != " " and not any(delimiter in line for line in top):
            continue
        rows = Dialect(delimiter).each(top)
        if delimiter == " ":
            rows = [_words(line, cells) for line, cells in zip(top, rows, strict=False)]
        score, at = header_row(rows, options)
        proved = any(score[:1])
        numbers = 0 if proved else sum(map(is_number, islice(chain(*rows[-20:]), 2000)))
        rank = (proved, numbers, usual_width(rows) > 1, delimiter != " ", score)
        tried.append((rank, delimiter, at))
        if proved and score[-1] == 0:
            break
    _, delimiter, at = max(tried, key=lambda each: each[0])
    # FDSN text has no quoting, and its place names may hold quotation marks.
    bare = delimiter == "|" and '"' not in lines[at]
    dialect = Dialect(delimiter, csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL)
    rows = dialect.each(lines)
    if delimiter == " " and at >= 0:
        rows[at] = _words(lines[at], rows[at])
        data = [n for n in range(at + 1, len(rows)) if sum(map(is_numeric, rows[n])) > 1]
        widths = {len(rows[n]) for n in data[:-1] or data}
        kinds = list(map(kind_of, rows[data[0]])) if data else []
        if widths == {len(rows[at]) + 1} and "clock" in kinds:
            rows[at].insert(kinds.index("clock"), "time_of_day")
        elif widths - {len(rows[at])} and (starts := _starts(lines[at], [lines[n] for n in data])):
            dialect = replace(dialect, quoting=csv.QUOTE_NONE, starts=starts)
            rows = dialect.each(lines)
    return dialect, find_header(rows, at, options, name)


def _words(line: str, cells: Cells) -> Cells:
    """A line of words as a header would mean them; nothing if it has another delimiter."""
    if '"' in line or any(cell[:1].isdigit() for cell in cells):
        return cells
    return [] if re.search("[|;,]", line) else _WORD.findall(line.lstrip("#% "))


def _starts(header: str, lines: list[str]) -> tuple[int, ...]:
    """Where the columns begin, if blanks run down between them; otherwise nothing."""
    texts = [text.expandtabs().rstrip() for text in (header, *lines)]
    used = np.zeros(max(map(len, texts)) + 1, bool)
    for text in texts:
        used[: len(text)] |= np.array(list(text), "U1") != " "
    begins, ends = np.flatnonzero(np.diff(used, prepend=False)).reshape(-1, 2).T
    names = [texts[0][begin:end].lstrip("#% ") for begin, end in zip(begins, ends, strict=True)]
    for name in names:
        if is_unknown(name) and sum(not is_unknown(word) for word in _WORD.findall(name)) > 1:
            return ()
    headed = [at for at, name in enumerate(names) if name]
    return tuple(int(ends[at - 1] + begins[at]) // 2 + 1 for at in headed[1:])
