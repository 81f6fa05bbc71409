"""Keeps text that a spreadsheet would run as a formula as text, by an apostrophe before it."""

from __future__ import annotations

import re
from typing import Any

# The patterns suit both Python and Arrow's RE2, which has no look-ahead.
_SPACE = r"[ \t\r\n]*"
_FORMULAS = {
    "CSV": rf"^{_SPACE}[-+=@]",
    "ODS": "^of:=",  # GDAL writes such text as a formula
}
# A signed number as people write it, or signs alone, which stand for a missing value.
_HARMLESS = rf"^{_SPACE}(?:[-+][0-9 .,']*[0-9][.,]?(?:[eE][-+]?[0-9]+)?%?|[-+]+){_SPACE}$"


class FormulaGuard:
    """Counts the cells that it has changed. It is false for a format that needs no guard."""

    def __init__(self, driver: str) -> None:
        self._pattern = _FORMULAS.get(driver, "")
        self._formula, self._harmless = re.compile(self._pattern), re.compile(_HARMLESS)
        self.count = 0

    def __bool__(self) -> bool:
        return bool(self._pattern)

    def text(self, value: str) -> str:
        if self and self._formula.match(value) and not self._harmless.match(value):
            self.count += 1
            return f"'{value}"
        return value

    def array(self, values: Any) -> Any:
        """The same for an Arrow array."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if values.type not in (pa.string(), pa.large_string()):
            return values
        risky = pc.and_not(
            pc.match_substring_regex(values, self._pattern),
            pc.match_substring_regex(values, _HARMLESS),
        )
        if not risky.true_count:
            return values
        self.count += risky.true_count
        return pc.if_else(risky, pc.binary_replace_slice(values, 0, 0, "'"), values)
