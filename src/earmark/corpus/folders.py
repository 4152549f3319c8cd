"""Corpora whose folders name the speakers."""

import logging
import re
from pathlib import Path

from earmark.audio import find_audio
from earmark.corpus.recording import Recording
from earmark.corpus.text import composed
from earmark.errors import InputError

# Dialect region, speaker (gender, initials, digit) and sentence. Some copies hold each file again as .WAV.wav.
TIMIT_FILE = re.compile(r"(?:.*/)?(?P<sentence>dr[1-8]/(?P<speaker>[fm][a-z]{3}\d)/s[aix]\d+)\.[^/]+", re.IGNORECASE)

logger = logging.getLogger(__name__)


def read_speaker_folders(root: Path) -> list[Recording]:
    """A TIMIT tree, or else a folder per speaker with their recordings at any depth."""
    root = root.absolute()
    files = {path.relative_to(root).as_posix(): path for path in find_audio([root])}
    if timit := _timit(files):
        return timit
    loose = [name for name in files if "/" not in name]
    if loose and len(loose) == len(files):
        raise InputError(f"{root} has no folder per speaker, only loose files such as {loose[0]}")
    if loose:
        logger.warning("left out %d file(s) that are in no speaker's folder, such as %s", len(loose), loose[0])
    return [Recording(name, path, composed(name.partition("/")[0])) for name, path in files.items() if "/" in name]


def _timit(files: dict[str, Path]) -> list[Recording]:
    sentences: dict[str, Recording] = {}
    for name, path in files.items():
        if match := TIMIT_FILE.fullmatch(path.as_posix()):
            speaker = match["speaker"]
            sentences.setdefault(match["sentence"], Recording(name, path, speaker, gender=speaker[0].lower()))
    return list(sentences.values())
