"""What every decoder gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from earmark.arrays import Floats

BLOCK_FRAMES = 1 << 17


@dataclass(frozen=True)
class Stream:
    rate: int
    channels: int
    frames: int | None  # as far as the header tells
    read_from: Callable[[int], Iterator[Floats]]  # first frame -> (frames, channels) blocks; call it once
    cut_off: Callable[[], bool] = lambda: False  # whether the file ended early; ask after the last block
    count_frames: Callable[[], int] | None = None  # slower and surer, where `frames` can be a guess
