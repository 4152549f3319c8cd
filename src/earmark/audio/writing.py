"""Save audio, whole or block by block."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import soundfile

from earmark.arrays import Floats
from earmark.audio.stream import BLOCK_FRAMES
from earmark.audio.waveform import Audio
from earmark.errors import AudioError, LimitError
from earmark.plumbing.atomic import replacing

Target = str | os.PathLike[str] | IO[bytes]

MAX_WAV_BYTES = (1 << 32) - 44  # libsndfile writes on past it, into a file whose header cannot say so
WRITTEN_AS = {
    ".wav": ("WAV", "PCM_16"),
    ".flac": ("FLAC", "PCM_16"),
    ".ogg": ("OGG", "VORBIS"),
    ".opus": ("OGG", "OPUS"),
    ".mp3": ("MP3", "MPEG_LAYER_III"),
}


def write(target: Target, audio: Audio, *, suffix: str = ".wav") -> None:
    """Save in the format that a path's suffix names; for a file object, `suffix` names it. WAV and FLAC are 16-bit."""
    write_blocks(target, [audio.samples], rate=audio.rate, channels=audio.channels, suffix=suffix)


def write_blocks(target: Target, blocks: Iterable[Floats], *, rate: int, channels: int, suffix: str = ".wav") -> None:
    """Like `write`, for (frames,) or (frames, channels) blocks. A path appears only once it is complete."""
    if not isinstance(target, str | os.PathLike):
        _encode(target, blocks, rate, channels, suffix)
        return
    with replacing(target) as file:
        _encode(file.fileno(), blocks, rate, channels, Path(target).suffix)


def check_suffix(suffix: str) -> None:
    if suffix.lower() not in WRITTEN_AS:
        raise AudioError(f"cannot write audio as '{suffix}': choose from {', '.join(WRITTEN_AS)}")


def _encode(file: IO[bytes] | int, blocks: Iterable[Floats], rate: int, channels: int, suffix: str) -> None:
    check_suffix(suffix)
    container, coding = WRITTEN_AS[suffix.lower()]
    own = os.dup(file) if isinstance(file, int) else file  # libsndfile closes a descriptor even when it fails
    try:
        with soundfile.SoundFile(own, "w", rate, channels, coding, format=container) as sound:
            for block in blocks:
                if container == "WAV" and 2 * channels * (sound.frames + len(block)) > MAX_WAV_BYTES:
                    raise LimitError("a WAV file holds 4 GiB at most, and this audio is longer: write .flac instead")
                for start in range(0, len(block), BLOCK_FRAMES):  # one huge write overflows libvorbis's stack
                    sound.write(block[start : start + BLOCK_FRAMES])
    except soundfile.LibsndfileError as error:
        raise AudioError(f"cannot write {rate} Hz audio as '{suffix}': {error.error_string}") from None
