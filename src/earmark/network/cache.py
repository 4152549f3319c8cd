"""Keep prepared networks in the user's cache folder. Nothing here is precious: any fault means preparing them again."""

import hashlib
import logging
import platform
from pathlib import Path

import numpy as np
import onnxruntime

from earmark.arrays import Arrays
from earmark.errors import InputError
from earmark.network.hub import cache_folder
from earmark.plumbing.atomic import replacing

PREPARATION_VERSION = 2  # raise it with any change to what is prepared

logger = logging.getLogger(__name__)


def entry(model_digest: str) -> Path:
    instructions = np.show_config(mode="dicts").get("SIMD Extensions")
    key = repr((model_digest, PREPARATION_VERSION, onnxruntime.__version__, platform.machine(), instructions))
    return cache_folder() / "networks" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"


def read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as file, np.load(file) as held:  # the archive's checksums catch damage
            return dict(held)
    except Exception:
        return None


def write(path: Path, arrays: Arrays) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
    except (OSError, InputError) as error:
        logger.warning("every start will be slower until EARMARK_CACHE names a writable folder: %s", error)
