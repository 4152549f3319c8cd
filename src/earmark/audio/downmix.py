"""Several channels to one, without letting them cancel."""

from collections.abc import Iterable, Iterator

import numpy as np

from earmark.arrays import Floats

# Above what unrelated talkers or spaced microphones reach by chance.
CLEAR_CORRELATION = 0.5
_COPY_CORRELATION = 0.9
_INAUDIBLE_DB = -50  # under the loudest channel


class Downmix:
    def __init__(self) -> None:
        self._covariance: Floats | float = 0.0

    def of(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Average (frames, channels) blocks, inverting any channel that is wired against the loudest one."""
        polarity = None
        for block in blocks:
            polarity = np.ones(block.shape[1], np.float32) if polarity is None else polarity
            centred = block - block.mean(axis=0, dtype=np.float64)
            covariance = centred.T @ centred
            self._covariance += covariance
            level = np.sqrt(np.diag(covariance))
            loudest = level.argmax()
            # Where a block does not tell (silence, one party per channel), the polarity stays as it was.
            related = np.abs(covariance[loudest]) > CLEAR_CORRELATION * level * level[loudest]
            polarity[related] = np.sign(covariance[loudest, related]) * polarity[loudest]
            polarity *= polarity[0]
            yield block @ (polarity / len(polarity))

    @property
    def had_distinct_channels(self) -> bool:
        """Whether any channel so far was neither silent nor a copy of the loudest."""
        covariance = np.atleast_2d(self._covariance)
        level = np.sqrt(np.diag(covariance))
        audible = level > level.max() * 10 ** (_INAUDIBLE_DB / 20)
        return bool((audible & (np.abs(covariance[level.argmax()]) < _COPY_CORRELATION * level * level.max())).any())
