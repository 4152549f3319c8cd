"""Open any source as a stream of float32 blocks. The content picks the decoder, never the file's name."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import soundfile

from earmark.arrays import Floats
from earmark.audio.callbacks import CallbackReader
from earmark.audio.sources import Source, name_of, seekable_file
from earmark.audio.waveform import Audio
from earmark.errors import AudioError

BLOCK_FRAMES = 1 << 17
# libsndfile starts fastest. MP3 is left to FFmpeg, as libsndfile stops at a guessed length when a file states none.
LIBSNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC", b"OggS", b"NIST", b".snd", b"caff")
OGG_PAGE, OGG_SERIAL, MAX_OGG_PAGE_BYTES = b"OggS\0", slice(14, 18), 1 << 16
UNKNOWN_FRAMES = 1 << 62
# Programs that write WAV to a pipe put a size of about 2 or 4 GiB in the header.
PLACEHOLDER_BYTES = 0x7FFF0000


@dataclass(frozen=True)
class Stream:
    rate: int
    channels: int
    frames: int | None  # as far as the header tells
    read_from: Callable[[int], Iterator[Floats]]  # first frame -> (frames, channels) blocks; call it once
    cut_off: Callable[[], bool] = lambda: False  # whether the file ended early; ask after the last block
    count_frames: Callable[[], int] | None = None  # slower and surer, where `frames` can be a guess


@contextmanager
def open_stream(source: Source) -> Iterator[Stream]:
    if isinstance(source, Audio):
        yield _array_stream(source)
        return
    name = name_of(source)
    with seekable_file(source) as file:
        head = file.read(1024)
        if not head:
            raise AudioError(f"{name} is empty")
        if head.startswith(b"NIST") and b"shorten" in head:
            raise AudioError(f"{name} is shorten-compressed SPHERE; convert it with `sph2pipe -f wav` first")
        reader = CallbackReader(file)
        if sound := _open_with_libsndfile(file, reader, head):
            with sound:
                yield _libsndfile_stream(sound, reader, name)
        else:
            from earmark.audio.containers import container_stream

            with container_stream(file, name) as stream:
                yield stream


def _array_stream(audio: Audio) -> Stream:
    samples = audio.samples.reshape(-1, audio.channels)

    def read_from(first: int) -> Iterator[Floats]:
        return (samples[start : start + BLOCK_FRAMES] for start in range(first, len(samples), BLOCK_FRAMES))

    return Stream(audio.rate, audio.channels, len(samples), read_from)


def _open_with_libsndfile(file: IO[bytes], reader: CallbackReader, head: bytes) -> soundfile.SoundFile | None:
    """None for what it cannot read, which includes files whose header has no length."""
    if not head.startswith(LIBSNDFILE_MAGIC) or _is_chained_ogg(file, head):
        return None
    file.seek(0)
    try:
        with reader.in_use():
            # A descriptor spares Python callbacks. It is a copy because libsndfile closes it even when it fails.
            sound = soundfile.SoundFile(os.dup(file.fileno()) if isinstance(file, io.FileIO) else reader)
    except soundfile.LibsndfileError:
        return None
    if 0 < sound.frames < UNKNOWN_FRAMES:
        return sound
    sound.close()
    return None


def _is_chained_ogg(file: IO[bytes], head: bytes) -> bool:
    """Recordings of a broadcast are several streams in a row, and libsndfile would stop after the first."""
    if not head.startswith(OGG_PAGE):
        return False
    file.seek(max(file.seek(0, os.SEEK_END) - MAX_OGG_PAGE_BYTES, 0))
    tail = file.read()
    return tail[tail.rfind(OGG_PAGE) :][OGG_SERIAL] != head[OGG_SERIAL]


def _libsndfile_stream(sound: soundfile.SoundFile, reader: CallbackReader, name: str) -> Stream:
    def read_from(first: int) -> Iterator[Floats]:
        position = 0
        try:
            if sound.seekable() and 0 < first < sound.frames:
                with reader.in_use():
                    position = sound.seek(first)
            while max(position, first) < sound.frames:
                with reader.in_use():
                    block = sound.read(BLOCK_FRAMES, "float32", always_2d=True)
                if not len(block):
                    break
                yield block[max(first - position, 0) :]
                position += len(block)
        except soundfile.LibsndfileError:
            raise AudioError(f"{name} is cut off or damaged") from None

    def cut_off() -> bool:
        # libsndfile shortens the length to what the file holds, and says so only in its log.
        sizes = re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
        return sizes is not None and 1.01 * int(sizes[2]) < int(sizes[1]) < PLACEHOLDER_BYTES

    return Stream(sound.samplerate, sound.channels, sound.frames, read_from, cut_off)
