"""What may be a speaker's name."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from earmark.errors import InputError

MAX_NAME_LENGTH = 200

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}


def canonical(name: str) -> str:
    """The one spelling under which a name is kept: composed Unicode, without surrounding spaces."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"a speaker's name needs 1 to {MAX_NAME_LENGTH} characters, not {len(name)}")
    if printable(name) != name:
        raise InputError(f"the name {name!r} holds a control character or a line break")
    if name in (".", ".."):
        raise InputError(f"the name {name!r} cannot stand in a URL")
    if re.fullmatch(r"unknown-\d+", name):
        raise InputError(f"the name {name!r} is what timelines call a voice that is not enrolled")
    return name


def check_new(name: str) -> None:
    """A store may hold such a name from before, which is then found first."""
    if re.fullmatch(r"voice-\d+", name):
        raise InputError(f"the name {name!r} is what the index calls a voice that it has discovered")


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, in the kind or number of spaces, or in unseen characters."""
    if not name.isascii():
        name = "".join(each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join(name.casefold().replace("_", " ").split())


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The one that a mistyped name most likely stands for."""
    by_fold = {folded(each): each for each in names}
    return next((by_fold[each] for each in difflib.get_close_matches(folded(name), by_fold, 1, 0.75)), None)


def printable(text: str) -> str:
    return "".join("\ufffd" if unicodedata.category(each) in _UNPRINTABLE else each for each in text)
