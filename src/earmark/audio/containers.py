"""MP3, M4A, WebM, video and whatever else libsndfile leaves, through PyAV's own FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from types import SimpleNamespace
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer

from earmark.arrays import Floats
from earmark.audio.decoding import BLOCK_FRAMES, Stream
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


@contextmanager
def container_stream(file: IO[bytes], name: str) -> Iterator[Stream]:
    with _open(file, name) as container:
        if not container.streams.audio:
            raise AudioError(f"{name} has no sound track")
        track = container.streams.audio[0]
        frames = _decode(container, track, name)
        opening = next(frames, None)
        if opening is None:
            raise AudioError(f"{name} holds no sound that can be decoded")
        # The header can be wrong about both (HE-AAC); the first frame is not.
        rate, layout = opening.sample_rate, opening.layout
        stated = int(track.duration * track.time_base * rate) if track.duration and track.time_base else None
        decoded = 0

        def read_from(first: int) -> Iterator[Floats]:
            nonlocal decoded
            for block in _gather(_convert(chain([opening], frames), rate, layout)):
                yield block[max(first - decoded, 0) :]
                decoded += len(block)

        def cut_off() -> bool:
            return container.format.name.startswith(STATES_ITS_LENGTH) and decoded < 0.9 * (stated or 0) - rate / 4

        def count_frames() -> int:
            return round(_packets_s(file, name) * rate)

        guessed = container.format.name in GUESSED_FROM_BIT_RATE
        yield Stream(rate, layout.nb_channels, stated, read_from, cut_off, count_frames if guessed else None)


def _open(file: IO[bytes], name: str) -> InputContainer:
    file.seek(0)
    # FFmpeg would take a hint of the format from the file's name.
    nameless: Any = SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell)
    try:
        return av.open(nameless, "r", container_options=SELF_CONTAINED, metadata_errors="ignore")
    except (av.FFmpegError, OSError, ValueError):
        raise AudioError(f"{name} is not audio in a format that earmark reads, or it is cut off") from None


def _packets_s(file: IO[bytes], name: str) -> float:
    """The true length, without decoding and without disturbing a reader of the same file."""
    position, ticks = file.tell(), 0
    with _open(file, name) as container, suppress(av.FFmpegError):
        track = container.streams.audio[0]
        tick_s = float(track.time_base or 0)
        for packet in container.demux(track):
            ticks += packet.duration or 0
    file.seek(position)
    return ticks * tick_s


def _decode(container: InputContainer, track: av.AudioStream, name: str) -> Iterator[av.AudioFrame]:
    try:
        for packet in container.demux(track):
            # Players skip a bad packet too: joined or tagged MP3 files often have one.
            with suppress(av.InvalidDataError):
                yield from packet.decode()
    except (av.FFmpegError, OSError, ValueError):
        raise AudioError(f"{name} is cut off or damaged, or its codec is unknown") from None


def _convert(frames: Iterator[av.AudioFrame], rate: int, layout: av.AudioLayout) -> Iterator[Floats]:
    """Broadcasts and joined files change rate or layout midway, which one resampler cannot follow."""
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("flt", layout, rate)
        for frame in chain(run, [None]):
            for converted in resampler.resample(frame):
                yield np.asarray(converted.to_ndarray(), np.float32).reshape(-1, layout.nb_channels)


def _gather(pieces: Iterator[Floats]) -> Iterator[Floats]:
    held: list[Floats] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        if count >= BLOCK_FRAMES:
            yield np.concatenate(held)
            held, count = [], 0
    if held:
        yield np.concatenate(held)
