"""Trial lists: VoxCeleb's `1|0 enrol test` and Kaldi's `enrol test target|nontarget`."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path

from earmark.corpus.text import MAX_PREAMBLE_LINES, read_text
from earmark.errors import InputError

NUMBERS = {"1": True, "0": False, "1.0": True, "0.0": False}
WORDS = {"target": True, "nontarget": False, "non-target": False, "true": True, "false": False}
LABELS = NUMBERS | WORDS
SIDE_HEADING = re.compile(r"enroll?(ment)?|test|(audio|file|id|path|utt|wav)_?[12]", re.IGNORECASE)
PATH_OR_ID = re.compile(r"(?=.*[^\W\d_])\S*[\d/\\]\S*")
FORMS = "'1|0 ENROL TEST' or 'ENROL TEST target|nontarget'"


@dataclass(frozen=True, slots=True)
class Trial:
    enrol: str  # a path with forward slashes, or an id
    test: str
    target: bool


def read_trials(path: str | os.PathLike[str]) -> list[Trial]:
    path = Path(path)
    lines = read_text(path).split("\n")
    sample = lines[: 2 * MAX_PREAMBLE_LINES]
    delimiter = max("\t;, ", key=lambda delimiter: sum(_is_trial(_cells(line, delimiter)) for line in sample))
    rows = {number: row for number, line in enumerate(lines, 1) if (row := _cells(line, delimiter))}
    first = next((number for number, row in rows.items() if _is_trial(row)), None)
    if first is None or first > MAX_PREAMBLE_LINES:
        raise InputError(f"{path} is not a trial list: expected lines of {FORMS}")
    # Ids can be 0 and 1 too, so the label's column is chosen over the whole list.
    label_first = sum(_strength(row[0]) - _strength(row[-1]) for row in rows.values()) >= 0
    trials = []
    test_first = False
    for number, row in rows.items():
        label, *sides = row if label_first else [row[-1], *row[:-1]]
        if number < first and _is_header(row):
            test_first = next(filter(SIDE_HEADING.fullmatch, row)).casefold() == "test"
            continue
        if number < first and not _strength(label) and sum(bool(PATH_OR_ID.fullmatch(cell)) for cell in row) < 2:
            continue  # a title, and not a trial with a faulty label
        if len(sides) != 2 or not _strength(label):
            raise InputError(f"{path}, line {number}: expected {FORMS}")
        enrol, test = (side.replace("\\", "/") for side in (sides[::-1] if test_first else sides))
        trials.append(Trial(enrol, test, LABELS[label.casefold()]))
    return trials


def _strength(cell: str) -> int:
    """How surely a cell is a label."""
    return 2 * (cell.casefold() in WORDS) + (cell in NUMBERS)


def _is_header(row: list[str]) -> bool:
    return sum(bool(SIDE_HEADING.fullmatch(cell)) for cell in row) == 2


def _is_trial(row: list[str]) -> bool:
    return len(row) == 3 and bool(_strength(row[0]) or _strength(row[-1])) and not _is_header(row)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = re.sub(r"\s", " ", line)
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells if cell.strip()]
