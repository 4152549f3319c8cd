"""Several channels to one, without letting them cancel."""

from collections.abc import Iterable, Iterator

import numpy as np

from earmark.arrays import Floats

# Above what unrelated talkers or spaced microphones reach by chance.
CLEAR_CORRELATION = 0.5


def downmix(blocks: Iterable[Floats], channels: int) -> Iterator[Floats]:
    """Average (frames, channels) blocks, inverting any channel that is wired against the loudest one."""
    polarity = np.ones(channels, np.float32)
    for block in blocks:
        centred = block - block.mean(axis=0, dtype=np.float64)
        covariance = centred.T @ centred
        level = np.sqrt(np.diag(covariance))
        loudest = level.argmax()
        # Where a block does not tell (silence, one party per channel), the polarity stays as it was.
        related = np.abs(covariance[loudest]) > CLEAR_CORRELATION * level * level[loudest]
        polarity[related] = np.sign(covariance[loudest, related]) * polarity[loudest]
        polarity *= polarity[0]
        yield block @ (polarity / channels)
