"""What may be a speaker's name."""

import re
import unicodedata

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


def printable(text: str) -> str:
    return "".join("\ufffd" if unicodedata.category(each) in _UNPRINTABLE else each for each in text)
