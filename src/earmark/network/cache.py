"""Keep a prepared network in the user's cache folder. Nothing here is precious: any fault means preparing it again."""

import hashlib
import logging
import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from earmark.arrays import Floats
from earmark.dsp.filterbank import Window
from earmark.network.hub import cache_folder

PREPARATION_VERSION = 1  # raise it with any change to what `prepare` makes

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    model: bytes
    optimised: bool
    window: Window
    name: str  # empty for a network that earmark does not know
    answer: Floats  # what `model` made of the probe when it was checked


def entry(model_digest: str) -> Path:
    instructions = np.show_config(mode="dicts").get("SIMD Extensions")
    key = repr((model_digest, PREPARATION_VERSION, onnxruntime.__version__, platform.machine(), instructions))
    return cache_folder() / "networks" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"


def read(path: Path) -> Prepared | None:
    try:
        with path.open("rb") as file, np.load(file) as held:  # the archive's checksums catch damage
            facts = (held[name].item() for name in ("optimised", "window", "name"))
            return Prepared(held["model"].tobytes(), *facts, answer=held["answer"])  # type: ignore[misc]
    except Exception:
        return None


def write(path: Path, prepared: Prepared) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch) / path.name
            np.savez(draft, allow_pickle=False, **vars(prepared) | {"model": np.frombuffer(prepared.model, np.uint8)})
            draft.replace(path)
    except OSError as error:
        logger.warning("every start will be slower until EARMARK_CACHE names a writable folder: %s", error)
