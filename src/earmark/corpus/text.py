"""Lists, paths and times as people write them."""

import re
import unicodedata
from pathlib import Path

from earmark.errors import InputError

# A title, notes or a header may stand above the first row that counts.
MAX_PREAMBLE_LINES = 20


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; from a spreadsheet, save it as 'CSV UTF-8'")
    return text


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def find_file(written: str, folder: Path) -> Path:
    """The file that a list means, given that Windows and macOS ignore letter case and Unicode composition.

    A file that is not there comes back as written, and reading it reports that.
    """
    path = (folder / written.replace("\\", "/")).absolute()
    return _existing(path) or path


def _existing(path: Path) -> Path | None:
    try:
        if path.exists():
            return path
        if path.parent == path or not (parent := _existing(path.parent)):
            return None
        if (parent / path.name).exists():
            return parent / path.name
        wanted = composed(path.name).casefold()
        alike = [entry for entry in parent.iterdir() if composed(entry.name).casefold() == wanted]
    except OSError:
        return None
    return alike[0] if len(alike) == 1 else None


def parse_seconds(text: str) -> float:
    """Seconds from 75.5, 1:15.5 or 0:01:15.5."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text):
        raise ValueError(f"'{text}' is not a time; write seconds like 75.5, or 1:15.5")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
