"""Find audio files in folders."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from earmark.audio.reading import describe
from earmark.errors import AudioError
from earmark.plumbing.sqlite_files import is_database

AUDIO_SUFFIX = re.compile(
    r"\.(3gpp?|aac|ac3|aif[cf]?|amr|ape|asf|au|avi|caf|flac|flv|m2ts|m4[abv]|mk[av]|mov|mp[234]|mpe?g|mpga|mts|mxf"
    r"|og[agv]|opus|rf64|sph|w64|wave?|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)


def find_audio(
    paths: Iterable[str | os.PathLike[str]], on_skipped: Callable[[Path], object] = lambda path: None
) -> Iterator[Path]:
    """The audio files under each folder, in order of name and without hidden ones. Other paths pass as they are.

    A folder that cannot be listed passes too, and so does a broken link to audio, so that reading it reports why.
    `on_skipped` gets each file that is no audio by its ending or its content.
    """
    for path in map(Path, paths):
        yield from _walk(path, (), on_skipped) if is_folder(path) else [path]


def is_audio(path: Path) -> bool:
    """By its content."""
    try:
        describe(path)
    except AudioError:
        return False
    return True


def is_folder(path: str | os.PathLike[str]) -> bool:
    """Path.is_dir raises where access is denied, and one such path must not stop the others."""
    return os.path.isdir(path)  # noqa: PTH112


def _walk(folder: Path, ancestors: tuple[Path, ...], on_skipped: Callable[[Path], object]) -> Iterator[Path]:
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
            yield from _walk(path, (*ancestors, real), on_skipped)
        elif stat.S_ISREG(mode) and (not is_database(path) if AUDIO_SUFFIX.fullmatch(path.suffix) else is_audio(path)):
            yield path
        else:
            on_skipped(path)
