"""Enhance audio of any length in overlapping pieces, so that memory is bounded and the noise may change."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from earmark.arrays import Floats
from earmark.dsp.subtraction import pause_noise

# Mono samples, a stretch of their noise alone, and the rate -> the enhanced samples.
Enhancer = Callable[[Floats, Floats, int], Floats]

PIECE_S = 10.0  # the last piece is up to twice as long, so that none is too short to hold a pause
_OVERLAP_S = 0.25


def enhance_samples(samples: Floats, enhancer: Enhancer, *, rate_hz: int, noise: Floats | None = None) -> Floats:
    """Enhance mono samples. Without a `noise` sample, each piece's pauses stand in for one."""
    pieces = enhance_blocks(
        [samples[:, None]], enhancer, rate_hz=rate_hz, noise=None if noise is None else noise[:, None]
    )
    return np.concatenate([samples[:0], *(piece[:, 0] for piece in pieces)])


def enhance_blocks(
    blocks: Iterable[Floats], enhancer: Enhancer, *, rate_hz: int, noise: Floats | None = None
) -> Iterator[Floats]:
    """The same for (samples, channels) blocks of any size, each channel by itself. `noise` has as many channels."""
    size, overlap = round(PIECE_S * rate_hz), round(_OVERLAP_S * rate_hz)
    fading_out: Floats | None = None

    def enhanced(piece: Floats) -> Floats:
        noises = [None] * piece.shape[1] if noise is None else list(noise.T)
        channels = [_enhance(*pair, enhancer, rate_hz) for pair in zip(piece.T, noises, strict=True)]
        piece = np.stack(channels, axis=1)
        if fading_out is not None:
            piece[:overlap] = fading_out + np.linspace(0, 1, overlap)[:, None] * (piece[:overlap] - fading_out)
        return piece

    held: Floats | None = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) > 2 * size:
            piece = enhanced(held[: size + overlap])
            fading_out, held = piece[size:], held[size:]
            yield piece[:size]
    if held is not None and len(held):
        yield enhanced(held)


def _enhance(samples: Floats, noise: Floats | None, enhancer: Enhancer, rate_hz: int) -> Floats:
    """An offset is removed first, or it would pass for very loud noise."""
    centred = samples - samples.mean()
    noise = pause_noise(centred, rate_hz) if noise is None else noise - noise.mean()
    return enhancer(centred, noise, rate_hz)
