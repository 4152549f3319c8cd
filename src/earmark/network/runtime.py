"""Run a speaker network: log-mel frames in, an embedding out."""

import hashlib
from pathlib import Path

import numpy as np

from earmark.arrays import FRAMES_PER_S, Floats, unit
from earmark.dsp.filterbank import BINS, Window
from earmark.errors import ModelError
from earmark.network import cache
from earmark.network.prepared import Prepared
from earmark.network.probe import probe
from earmark.network.session import Session

MIN_FRAMES = 30  # networks shorten the time axis and then take a deviation over it
MAX_FRAMES = 30 * FRAMES_PER_S


class Network:
    """One network, on one thread per call. Any number of threads may call it at once.

    CAM++ runs in 8-bit integers, unless it is `exact` or that form fails its check against the plain one.
    """

    def __init__(self, path: Path | str, *, exact: bool = False) -> None:
        digest = _digest(Path(path))
        entry = cache.entry(digest)
        prepared, self._session = (None if exact else _reopen(entry)) or _prepare(Path(path), entry, exact)
        self.window: Window = prepared.window
        self.optimised = prepared.optimised
        self.known = bool(prepared.name)
        self.identity = prepared.name or digest[:16]  # any export of a known network has its name

    def embed(self, log_mel: Floats) -> Floats:
        """The embedding of (frames, 80) log-mel frames; each bin's mean over time is removed here.

        A very short clip is repeated. A very long one is embedded in equal pieces, which are averaged.
        """
        if len(log_mel) < MIN_FRAMES:
            log_mel = np.resize(log_mel, (MIN_FRAMES, BINS))
        pieces = np.array_split(log_mel, -(-len(log_mel) // MAX_FRAMES))
        return np.mean([self._session.run(piece - piece.mean(axis=0)) for piece in pieces], axis=0)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error


def _reopen(entry: Path) -> tuple[Prepared, Session] | None:
    """The cached network, if it still answers the probe as it did when it was checked, perhaps on another processor."""
    if held := cache.read(entry):
        prepared = Prepared.from_arrays(held)
        session = Session(prepared.model, optimised=prepared.optimised)
        if unit(session.run(probe())) @ unit(prepared.answer) > 0.9999:
            return prepared, session
    return None


def _prepare(path: Path, entry: Path, exact: bool) -> tuple[Prepared, Session]:
    from earmark.network.prepare import prepare  # onnx is slow to import

    prepared = prepare(path, exact=exact)
    if not exact:
        cache.write(entry, prepared.to_arrays())
    return prepared, Session(prepared.model, optimised=prepared.optimised)
