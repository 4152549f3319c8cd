"""Run pyannote's segmenter: samples in; for each window of ten seconds, who of three voices speaks when."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.network import cache, hub
from earmark.plumbing.inference import open_session

FRAME_SAMPLES, HOP_SAMPLES = 991, 270
WINDOW_FRAMES = 589
# The classes that it tells apart, by the voices in each.
VOICES_OF_CLASS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)

_FILTER_SAMPLES, _STEP_SAMPLES = 271, 30  # of the filterbank's envelopes
_CHUNK_STEPS = 512  # keeps the filterbank's work in cache
_BATCH = 3  # the LSTMs gain little from more, and the layers before them lose


def span_samples(frames: int) -> int:
    return (frames - 1) * HOP_SAMPLES + FRAME_SAMPLES


class SegmenterNetwork:
    """Any number of threads may call it at once."""

    def __init__(self, path: Path) -> None:
        entry = cache.entry(hub.SEGMENTER.sha256)
        if (parts := cache.read(entry)) is None:
            from earmark.network.segmenter_graph import split  # onnx is slow to import

            cache.write(entry, parts := split(path))
        self._filterbank, self._rest = (open_session(parts[name].tobytes()) for name in ("filterbank", "rest"))
        self._gain, self._bias, self._direct_gains = parts["gain"], parts["bias"], parts["direct_gains"]

    def log_probabilities(self, samples: Floats, starts: Sequence[int], frames: int) -> Floats:
        """(windows, frames, classes), for windows of so many frames that start at these frames."""
        length, peaks = span_samples(frames), self._peaks(samples)
        steps = (length - _FILTER_SAMPLES) // _STEP_SAMPLES + 1
        results, envelopes = [], np.empty((_BATCH, len(self._direct_gains), steps), np.float32)
        for first in range(0, len(starts), _BATCH):
            batch = starts[first : first + _BATCH]
            for start, envelope in zip(batch, envelopes, strict=False):
                window = samples[start * HOP_SAMPLES :][:length]
                # The network normalises each window, and its filters pass some of the offset that this adds.
                gain = self._gain / np.sqrt(window.var() + 1e-5)
                offsets = (self._bias - gain * window.mean()) * self._direct_gains
                crests, troughs = peaks[:, :, start * HOP_SAMPLES // _STEP_SAMPLES :][:, :, :steps]
                np.maximum(np.subtract(troughs, 2 * offsets / gain, out=envelope), crests, out=envelope)
                envelope *= gain  # a constant for each filter is left out, as the next layer removes it
            results += self._rest.run(None, {self._rest.get_inputs()[0].name: envelopes[: len(batch)]})
        return np.concatenate(results)

    def _peaks(self, samples: Floats) -> Floats:
        """(crests and troughs, filters, steps)."""
        steps = (len(samples) - _FILTER_SAMPLES) // _STEP_SAMPLES + 1
        peaks = np.empty((2, len(self._direct_gains), steps), np.float32)
        for first in range(0, steps, _CHUNK_STEPS):
            chunk = samples[first * _STEP_SAMPLES :][: (_CHUNK_STEPS - 1) * _STEP_SAMPLES + _FILTER_SAMPLES]
            for row, part in zip(peaks, self._filterbank.run(None, {"samples": chunk[None, None]}), strict=True):
                row[:, first : first + _CHUNK_STEPS] = part[0]
        return peaks
