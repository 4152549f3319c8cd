"""Trial lists: VoxCeleb's `1|0 enrol test` and Kaldi's `enrol test target|nontarget`."""

import csv
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from earmark.corpus.text import MAX_PREAMBLE_LINES, read_text
from earmark.errors import InputError

NUMBERS = {"1": True, "0": False, "1.0": True, "0.0": False}
WORDS = {"target": True, "nontarget": False, "non-target": False, "true": True, "false": False}
LABELS = NUMBERS | WORDS
FORMS = "'1|0 ENROL TEST' or 'ENROL TEST target|nontarget'"


@dataclass(frozen=True, slots=True)
class Trial:
    enrol: str  # a path with forward slashes, or an id
    test: str
    target: bool


def read_trials(path: str | os.PathLike[str]) -> list[Trial]:
    path = Path(path)
    lines = read_text(path).split("\n")
    first, delimiter = _find_first_trial(lines, path)
    rows = {number: row for number, line in enumerate(lines[first:], first + 1) if (row := _cells(line, delimiter))}
    # Ids can be 0 and 1 too, so the label's column is chosen over the whole list.
    label_first = sum(_strength(row[0]) - _strength(row[-1]) for row in rows.values()) >= 0
    trials = []
    for number, row in rows.items():
        label, *sides = row if label_first else [row[-1], *row[:-1]]
        if len(sides) != 2 or label.casefold() not in LABELS:
            raise InputError(f"{path}, line {number}: expected {FORMS}")
        enrol, test = (side.replace("\\", "/") for side in sides)
        trials.append(Trial(enrol, test, LABELS[label.casefold()]))
    return trials


def _strength(cell: str) -> int:
    """How surely a cell is a label."""
    return 2 * (cell.casefold() in WORDS) + (cell in NUMBERS)


def _find_first_trial(lines: list[str], path: Path) -> tuple[int, str]:
    """Trials start at the first row with a label, whose neighbours must not be a header's words."""
    for index, line in enumerate(lines[:MAX_PREAMBLE_LINES]):
        for delimiter in "\t;, ":
            row = _cells(line, delimiter)
            is_header = sum(bool(re.fullmatch(r"(?i)enroll?(ment)?|test|(path|file)_?[12]", cell)) for cell in row) == 2
            if len(row) == 3 and (_strength(row[0]) or _strength(row[-1])) and not is_header:
                return index, delimiter
    raise InputError(f"{path} is not a trial list: expected lines of {FORMS}")


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = re.sub(r"\s", " ", line)
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        return [cell.strip() for cell in cells if cell.strip()]
    return [line]
