"""Indexing with next to no arithmetic, so that a fault strikes while the index is being written."""

import resource
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from toy import GOOD, profile

from earmark import EarmarkError, Recognizer
from earmark.archive import Archive, collection, scanning
from earmark.store import batches


def vectors(path):
    """The embeddings of a "recording", which is a text file that holds a seed."""
    generator = np.random.default_rng(int(Path(path).read_text()))
    return [profile(each).arrays for each in generator.normal(size=(generator.integers(1, 150), 16))]


def segments(path, engine, **options):
    return [
        SimpleNamespace(start_s=i, end_s=i + 1, features=each, quality=GOOD, voice=0, channel=None)
        for i, each in enumerate(vectors(path))
    ]


def engine(key):
    def arrays(_):
        return profile([1]).arrays

    return SimpleNamespace(name="stub", key=key, statistics=arrays, voiceprint=arrays)


def index(path, folder, key, pipe, limit_bytes=None):
    """Run in a child. It tells the pipe when it starts, and then how it ended."""
    scanning.sound_digest = lambda path: Path(path).read_bytes()
    scanning.describe = lambda path: SimpleNamespace(channels=1, duration_s=None)
    scanning.segments, collection.analyse, batches.SAVE_EVERY_S = segments, len, 0
    if limit_bytes:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))
    pipe.send("started")
    try:
        with Archive(Recognizer(path.with_suffix(".db"), engine=engine(key)), path) as archive:
            pipe.send(archive.index(folder).to_dict())
    except EarmarkError as error:
        pipe.send(str(error))
