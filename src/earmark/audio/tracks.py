"""One sound track of a container, with every sample at the time at which a player plays it."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from av.container import InputContainer

from earmark.arrays import Floats
from earmark.audio.stream import BLOCK_FRAMES
from earmark.errors import AudioError

_LATE_S, _EARLY_S = 0.1, 0.5  # timestamps stray so far without meaning anything
_NEW_CLOCK_S = 300  # in a broadcast's format, a longer jump is a new clock, not a pause

Piece = av.AudioFrame | float  # sound, or seconds of silence


class Track:
    """Decodes as far as the first frame, since the header can be wrong about rate and layout (HE-AAC)."""

    def __init__(self, container: InputContainer, stream: av.AudioStream, name: str) -> None:
        self._pieces = _on_time(_decoded(container, stream, name), container)
        self.opening: av.AudioFrame | None = None
        lead_s = 0.0
        for piece in self._pieces:
            if isinstance(piece, av.AudioFrame):
                self.opening, self._pieces = piece, chain([lead_s, piece], self._pieces)
                break
            lead_s += piece
        self.duration_s = None
        if stream.duration and stream.time_base:
            self.duration_s = lead_s + float(stream.duration * stream.time_base)

    def blocks(self, rate: int) -> Iterator[Floats]:
        """(BLOCK_FRAMES, channels), but for the last one."""
        assert self.opening
        return _gathered(_converted(self._pieces, rate, self.opening.layout))


def _decoded(container: InputContainer, stream: av.AudioStream, name: str) -> Iterator[Piece]:
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:  # a damaged packet, a tag between joined files, or one of AMR's silence frames
                yield min(float((packet.duration or 0) * (stream.time_base or 0)), 1.0)
    except av.FFmpegError, OSError, ValueError:
        raise AudioError(f"{name} is cut off or damaged, or its codec is unknown") from None


def _on_time(pieces: Iterable[Piece], container: InputContainer) -> Iterator[Piece]:
    """Silence fills a late start, a pause or a lost stretch, and sound that runs ahead of its clock is shortened."""
    due_s, last_s = (container.start_time or 0) / av.time_base, -np.inf
    is_broadcast = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
    longest_s = (container.duration or np.inf) / av.time_base
    for piece in pieces:
        if not isinstance(piece, av.AudioFrame):
            due_s += piece
            yield piece
            continue
        if piece.pts is not None and piece.time_base and (stamp_s := float(piece.pts * piece.time_base)) != last_s:
            late_s, has_begun = stamp_s - due_s, last_s > -np.inf
            restarted = stamp_s < last_s - _EARLY_S or late_s > (
                _NEW_CLOCK_S if is_broadcast and has_begun else longest_s
            )
            last_s = stamp_s
            if restarted or (late_s < -_EARLY_S and not has_begun):
                due_s = stamp_s
            elif late_s > _LATE_S:
                due_s = stamp_s
                yield late_s
            elif late_s < -_EARLY_S:
                continue
        due_s += piece.samples / piece.sample_rate
        yield piece


def _converted(pieces: Iterable[Piece], rate: int, layout: av.AudioLayout) -> Iterator[Floats]:
    """Broadcasts and joined files change rate or layout midway, which one resampler cannot follow."""

    def kind(piece: Piece) -> object:
        return isinstance(piece, av.AudioFrame) and (piece.format.name, piece.layout.name, piece.sample_rate)

    for _, run in groupby(pieces, kind):
        resampler = av.AudioResampler("flt", layout, rate)
        for piece in chain(run, [None]):
            if isinstance(piece, float):
                for left in range(round(piece * rate), 0, -BLOCK_FRAMES):
                    yield np.zeros((min(left, BLOCK_FRAMES), layout.nb_channels), np.float32)
                continue
            for converted in resampler.resample(piece):
                yield np.asarray(converted.to_ndarray(), np.float32).reshape(-1, layout.nb_channels)


def _gathered(pieces: Iterable[Floats]) -> Iterator[Floats]:
    held: list[Floats] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        while count >= BLOCK_FRAMES:
            block, rest = np.split(np.concatenate(held), [BLOCK_FRAMES])
            yield block
            held, count = [rest], len(rest)
    if count:
        yield np.concatenate(held)
