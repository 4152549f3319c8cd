"""What every writer of files shares: no output overwrites what users cannot make again, and CSV cells stay text."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from earmark.atomic import refuse_database
from earmark.audio.finding import is_audio
from earmark.errors import InputError

FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*([eE][-+]?\d+)?( ?(%|dB))?)?")


def check_output(target: str | os.PathLike[str], inputs: Iterable[object], *, over_audio: bool = False) -> None:
    """Refuse a target that cannot be written, a database, a recording, or an input under any name.

    Inputs other than paths pass. One that does not exist yet still keeps its name.
    """
    path = Path(target)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    for source in (Path(each) for each in inputs if isinstance(each, str | os.PathLike)):
        if path.samefile(source) if path.exists() and source.exists() else path.resolve() == source.resolve():
            raise InputError(f"{path} is one of the inputs; name another output")
    refuse_database(path)
    if not over_audio and path.is_file() and is_audio(path):
        raise InputError(f"{path} holds audio, which would be lost; name another output")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which a spreadsheet runs no cell as a formula: such text gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
