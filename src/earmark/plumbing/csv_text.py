"""CSV whose cells stay text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*([eE][-+]?\d+)?( ?(%|dB))?)?")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which a spreadsheet runs no cell as a formula: such text gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
