"""Array types and the one rate at which clips are analysed."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
# Named numeric arrays: the form in which engines hand over whatever gets stored or sent.
Arrays = dict[str, NDArray[Any]]

RATE_HZ = 16_000
FRAMES_PER_S = 100
PARAMETERS = Path(__file__).parent / "parameters"


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
