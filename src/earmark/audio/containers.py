"""MP3, M4A, WebM, video and whatever else libsndfile leaves, through PyAV's own FFmpeg."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import zip_longest
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from earmark.arrays import Floats
from earmark.audio.downmix import Downmix
from earmark.audio.limits import MAX_CHANNELS
from earmark.audio.stream import Stream
from earmark.audio.tracks import Track
from earmark.errors import AudioError

# Only formats that hold their own sound, and no protocol: playlists (HLS, DASH, concat) would open what they name.
SELF_CONTAINED = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,"
    "nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# Other formats' durations are estimates, or cover the picture too.
STATES_ITS_LENGTH = "mov"
# A quiet opening has a low bit rate, which makes such a file seem many times as long as it is.
GUESSED_FROM_BIT_RATE = ("aac", "mp3")
_ALTERNATIVES = Disposition.dub | Disposition.comment | Disposition.visual_impaired

logger = logging.getLogger(__name__)


@contextmanager
def container_stream(file: IO[bytes], name: str, *, to_the_end: bool = False) -> Iterator[Stream]:
    """Several sound tracks are a channel each. `to_the_end` reads a WAV file past the length that it states."""
    with ExitStack() as stack:
        first = stack.enter_context(_open(file, name, to_the_end))
        if not first.streams.audio:
            raise AudioError(f"{name} has no sound track")
        if len(numbers := _simultaneous(first.streams.audio)) > MAX_CHANNELS:
            raise AudioError(f"{name} has {len(numbers)} sound tracks; the limit is {MAX_CHANNELS}")
        if left_out := len(first.streams.audio) - max(len(numbers), 1):
            _tell_once(name, left_out)
        # A reader for each track keeps memory flat, however far apart they lie in the file.
        readers = [first, *(stack.enter_context(_open(file, name)) for _ in numbers[1:])]
        tracks = [Track(each, each.streams.audio[at], name) for each, at in zip(readers, numbers, strict=False)]
        if not (openings := [each.opening for each in tracks if each.opening]):
            raise AudioError(f"{name} holds no sound that can be decoded")
        rate, decoded = max(each.sample_rate for each in openings), 0
        stated = None if to_the_end else int(max(each.duration_s or 0 for each in tracks) * rate) or None

        def read_from(start: int) -> Iterator[Floats]:
            nonlocal decoded
            for block in tracks[0].blocks(rate) if len(tracks) == 1 else _side_by_side(tracks, rate):
                yield block[max(start - decoded, 0) :]
                decoded += len(block)

        def cut_off() -> bool:
            return first.format.name.startswith(STATES_ITS_LENGTH) and decoded < 0.9 * (stated or 0) - rate / 4

        def count_frames() -> int:
            return round(_packets_s(file, name) * rate)

        channels = openings[0].layout.nb_channels if len(tracks) == 1 else len(tracks)
        guessed = first.format.name in GUESSED_FROM_BIT_RATE
        yield Stream(rate, channels, stated, read_from, cut_off, count_frames if guessed else None)


def _simultaneous(streams: Sequence[av.AudioStream]) -> list[int]:
    """The first track, and all others but those that stand in for it."""
    known = [(number, each) for number, each in enumerate(streams) if each.codec_context]
    return [number for number, each in known if number == known[0][0] or not _stands_in(each, known[0][1])]


def _stands_in(track: av.AudioStream, first: av.AudioStream) -> bool:
    """A dub, a commentary, or the same mix in another codec."""
    is_dub = len({track.language, first.language} - {None, "und"}) > 1
    is_copy = track.codec_context.name != first.codec_context.name and min(track.channels, first.channels) > 1
    return is_dub or is_copy or bool(track.disposition & _ALTERNATIVES)


@lru_cache
def _tell_once(name: str, left_out: int) -> None:
    logger.warning("%s: %d sound track(s) not read, as they seem to be dubs, commentaries or copies", name, left_out)


def _side_by_side(tracks: Sequence[Track], rate: int) -> Iterator[Floats]:
    mixes = (Downmix().of(each.blocks(rate) if each.opening else ()) for each in tracks)
    for blocks in zip_longest(*mixes, fillvalue=np.zeros(0, np.float32)):
        frames = max(map(len, blocks))
        yield np.stack([np.pad(each, (0, frames - len(each))) for each in blocks], axis=1)


class _Cursor:
    """A place of one's own in a shared file. It has no name, from which FFmpeg would take a hint of the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def read(self, size: int) -> bytes:
        self._file.seek(self._position)
        data = self._file.read(size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def tell(self) -> int:
        return self._position


def _open(file: IO[bytes], name: str, to_the_end: bool = False) -> InputContainer:
    cursor: Any = _Cursor(file)
    options = SELF_CONTAINED | ({"ignore_length": "1"} if to_the_end else {})
    try:
        return av.open(cursor, "r", container_options=options)
    except av.FFmpegError, OSError, ValueError:
        raise AudioError(f"{name} is not audio in a format that earmark reads, or it is cut off") from None


def _packets_s(file: IO[bytes], name: str) -> float:
    """The true length, without decoding."""
    ticks = 0
    with _open(file, name) as container, suppress(av.FFmpegError):
        track = container.streams.audio[0]
        tick_s = float(track.time_base or 0)
        for packet in container.demux(track):
            ticks += packet.duration or 0
    return ticks * tick_s
