"""Labelled recordings and trial lists, in the layouts that people keep them in."""

import os
from pathlib import Path

from earmark.corpus.folders import read_speaker_folders
from earmark.corpus.kaldi import read_kaldi
from earmark.corpus.manifest import read_manifest
from earmark.corpus.recording import Labelled, Recording, Role, by_speaker
from earmark.corpus.text import find_file, parse_seconds
from earmark.corpus.trials import Trial, read_trials
from earmark.errors import InputError

__all__ = [
    "Labelled",
    "Recording",
    "Role",
    "Trial",
    "by_speaker",
    "find_file",
    "parse_seconds",
    "read_corpus",
    "read_trials",
]


def read_corpus(path: str | os.PathLike[str], *, needs_speakers: bool = True) -> list[Recording]:
    """A CSV manifest (or the folder that holds manifest.csv), a Kaldi folder, a TIMIT tree or a folder per speaker."""
    path = Path(path)
    if not path.is_dir():
        recordings = read_manifest(path, needs_speakers=needs_speakers)
    elif (path / "manifest.csv").is_file():
        recordings = read_manifest(path / "manifest.csv", needs_speakers=needs_speakers)
    elif (path / "wav.scp").is_file():
        recordings = read_kaldi(path)
    else:
        recordings = read_speaker_folders(path)
    if not recordings:
        raise InputError(f"{path} holds no recordings")
    return recordings
