"""Kaldi data folders: wav.scp and utt2spk, with segments and spk2gender where present."""

from pathlib import Path

from earmark.corpus.recording import Recording
from earmark.corpus.text import composed, find_file, parse_seconds, read_text
from earmark.errors import InputError


def read_kaldi(folder: Path) -> list[Recording]:
    files = {key: _audio_path(key, value, folder) for key, value in _table(folder / "wav.scp").items()}
    genders = _table(folder / "spk2gender") if (folder / "spk2gender").exists() else {}
    segments = _table(folder / "segments") if (folder / "segments").exists() else None
    recordings = []
    for utterance, speaker in _table(folder / "utt2spk").items():
        key, start_s, end_s, channel = (
            (utterance, None, None, None) if segments is None else _segment(utterance, segments, folder)
        )
        if key not in files:
            raise InputError(f"{folder / 'wav.scp'} has no line for '{key}'")
        gender = genders.get(speaker, "").lower() or None
        recordings.append(
            Recording(utterance, files[key], composed(speaker), None, gender, None, start_s, end_s, channel)
        )
    return recordings


def _table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        match line.strip().split(maxsplit=1):
            case [key]:
                raise InputError(f"{path}, line {number}: '{key}' has no value")
            case [key, value] if table.setdefault(key, value) != value:
                raise InputError(f"{path}, line {number}: '{key}' was given another value before")
    return table


def _audio_path(key: str, written: str, folder: Path) -> Path:
    if written.endswith("|"):
        raise InputError(f"{folder / 'wav.scp'} gives a command for '{key}', which earmark never runs; name the file")
    # Kaldi resolves these from the recipe's folder, which holds data/<set>/.
    candidates = [find_file(written, base) for base in (folder, folder.resolve().parent.parent, Path())]
    return next((path for path in candidates if path.exists()), candidates[0])


def _segment(utterance: str, segments: dict[str, str], folder: Path) -> tuple[str, float, float | None, int | None]:
    try:
        key, start, end, *channel = segments[utterance].split()
        end_s = None if float(end) == -1 else parse_seconds(end)
        return key, parse_seconds(start), end_s, int(channel[0]) if channel else None
    except KeyError, ValueError:
        raise InputError(f"{folder / 'segments'} has no line '{utterance} RECORDING START END'") from None
