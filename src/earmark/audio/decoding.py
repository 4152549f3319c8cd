"""Open any source as a stream of float32 blocks. The content picks the decoder, never the file's name."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import soundfile

from earmark.arrays import Floats
from earmark.audio.callbacks import CallbackReader
from earmark.audio.framing import has_uncounted_sound, is_broken_ogg
from earmark.audio.sources import Source, name_of, seekable_file
from earmark.audio.stream import BLOCK_FRAMES, Stream
from earmark.audio.waveform import Audio
from earmark.errors import AudioError

# libsndfile starts fastest. MP3 is left to FFmpeg, as libsndfile stops at a guessed length when a file states none.
LIBSNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC", b"OggS", b"NIST", b".snd", b"caff")
UNKNOWN_FRAMES = 1 << 62
# Programs that write WAV to a pipe put a size of about 2 or 4 GiB in the header.
PLACEHOLDER_BYTES = 0x7FFF0000
_OGG_SLACK_S = 0.25
_ENDS_WITH_SOUND, _TAGS_BYTES = ("FLAC", "AU"), 4096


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
        goes_on, reader = has_uncounted_sound(file, head), CallbackReader(file)
        if goes_on and not head.startswith(b"RIFF"):
            raise _understated(name)
        if not goes_on and (sound := _open_with_libsndfile(file, reader, head)):
            with sound:
                yield _libsndfile_stream(sound, file, reader, name)
        else:
            from earmark.audio.containers import container_stream

            with container_stream(file, name, to_the_end=goes_on) as stream:
                yield stream


def _understated(name: str) -> AudioError:
    return AudioError(f"{name} holds more sound than its header states, and the rest would be lost")


def _array_stream(audio: Audio) -> Stream:
    samples = audio.samples.reshape(-1, audio.channels)

    def read_from(first: int) -> Iterator[Floats]:
        return (samples[start : start + BLOCK_FRAMES] for start in range(first, len(samples), BLOCK_FRAMES))

    return Stream(audio.rate, audio.channels, len(samples), read_from)


def _open_with_libsndfile(file: IO[bytes], reader: CallbackReader, head: bytes) -> soundfile.SoundFile | None:
    """None for what it cannot read, which includes files whose header has no length."""
    if not head.startswith(LIBSNDFILE_MAGIC) or is_broken_ogg(file, head):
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


def _libsndfile_stream(sound: soundfile.SoundFile, file: IO[bytes], reader: CallbackReader, name: str) -> Stream:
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
        if sound.format == "OGG" and first <= position < sound.frames - sound.samplerate * _OGG_SLACK_S:
            raise AudioError(
                f"{name} has gaps, so its times would be wrong: convert it with `ffmpeg -af aresample=async=1`"
            )
        if position and sound.format in _ENDS_WITH_SOUND and -file.tell() + file.seek(0, os.SEEK_END) > _TAGS_BYTES:
            raise _understated(name)

    def cut_off() -> bool:
        # libsndfile shortens the length to what the file holds, and says so only in its log.
        sizes = re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
        return sizes is not None and 1.01 * int(sizes[2]) < int(sizes[1]) < PLACEHOLDER_BYTES

    return Stream(sound.samplerate, sound.channels, sound.frames, read_from, cut_off)
