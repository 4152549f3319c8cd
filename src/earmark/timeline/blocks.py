"""Cut a recording of any length into blocks that can be worked on apart."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.dsp.filterbank import HOP_SAMPLES

_BLOCK_S = (37, 45)  # a block ends between these times
_LAST_BLOCK_S = 16  # the least that is left for the last block: enough to read the noise from
_QUIET_FRAMES = 31


class Block(NamedTuple):
    first_frame: int
    samples: Floats


def blocks_of(chunks: Iterable[Floats]) -> Iterator[Block]:
    """Each ends where the recording is quietest."""
    earliest, latest = (seconds * RATE_HZ for seconds in _BLOCK_S)
    held: list[Floats] = []
    count = first_frame = 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        while count >= latest + _LAST_BLOCK_S * RATE_HZ:
            samples = np.concatenate(held) if len(held) > 1 else held[0]
            levels = np.diff(samples[earliest:latest].reshape(-1, HOP_SAMPLES)).std(axis=1)
            quietest = int(np.convolve(levels, np.ones(_QUIET_FRAMES), "valid").argmin()) + _QUIET_FRAMES // 2
            block, rest = np.split(samples, [earliest + quietest * HOP_SAMPLES])
            yield Block(first_frame, block)
            held, count, first_frame = [rest], len(rest), first_frame + len(block) // HOP_SAMPLES
    if count:
        yield Block(first_frame, np.concatenate(held))
