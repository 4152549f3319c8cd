"""Find audio files in folders."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

AUDIO_SUFFIX = re.compile(
    r"\.(3gpp?|aac|ac3|aif[cf]?|amr|ape|asf|au|avi|caf|flac|flv|m2ts|m4[abv]|mk[av]|mov|mp[234]|mpe?g|mpga|mts|mxf"
    r"|og[agv]|opus|rf64|sph|w64|wave?|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)
AUDIO_SIGNATURE = re.compile(
    rb"(RIFF|RF64)....WAVE|fLaC\W|OggS\0|ID3[\2-\4]|NIST_1A|....ftypM4A|\x1aE\xdf\xa3", re.DOTALL
)
# Never opened for a look: closing a file drops every lock that the process holds on it, SQLite's too.
DATABASE_SUFFIXES = (".db", ".index", ".sqlite", ".sqlite3")


def find_audio(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """The audio files under each folder, in order of name and without hidden ones. Other paths pass as they are.

    A folder that cannot be listed passes too, and so does a broken link to audio, so that reading it reports why.
    """
    for path in map(Path, paths):
        yield from _walk(path, ()) if is_folder(path) else [path]


def is_folder(path: str | os.PathLike[str]) -> bool:
    """Path.is_dir raises where access is denied, and one such path must not stop the others."""
    return os.path.isdir(path)  # noqa: PTH112


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:  # a link that loops
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = folder / entry.name
        try:
            mode = entry.stat().st_mode
        except OSError:
            mode = stat.S_IFREG
        if stat.S_ISDIR(mode):
            yield from _walk(path, (*ancestors, real))
        elif stat.S_ISREG(mode) and (AUDIO_SUFFIX.fullmatch(path.suffix) or _starts_like_audio(path)):
            yield path


def _starts_like_audio(path: Path) -> bool:
    if path.suffix.lower() in DATABASE_SUFFIXES:
        return False
    try:
        with path.open("rb") as file:
            return AUDIO_SIGNATURE.match(file.read(12)) is not None
    except OSError:
        return False
