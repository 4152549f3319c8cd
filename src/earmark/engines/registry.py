"""Engines by name. Each is imported only when asked for."""

import logging
import os
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from earmark.engines.base import Engine
from earmark.engines.subband.systems import NAMED as SUBBAND_SYSTEMS
from earmark.errors import InputError

logger = logging.getLogger(__name__)

# Engines that need no model: name -> (module of this package, factory in it, *the factory's arguments).
_BUILT_IN: dict[str, tuple[str, ...]] = {
    "gmm": ("gmm", "GmmEngine"),
    "svm": ("svm", "SvmEngine"),
    **{name: ("subband.engine", "named", name) for name in SUBBAND_SYSTEMS},
}

NAMES = ("auto", "neural", *_BUILT_IN)


def check_name(name: str) -> None:
    if name not in NAMES:
        raise InputError(f"there is no engine named {name!r}: choose from {', '.join(NAMES)}")


def create(name: str = "auto", model: str | os.PathLike[str] | None = None) -> Engine:
    """`auto` is `neural`, or `gmm` if no model is named and the default one cannot be fetched."""
    check_name(name)
    if name in _BUILT_IN:
        return _built_in(name)
    from earmark.network import hub

    try:
        path = hub.locate(model, retry=name != "auto")
    except hub.ModelUnavailableError as error:
        if name != "auto":
            raise
        logger.warning("using the built-in gmm engine: %s", error)
        return _built_in("gmm")
    return _neural(path.absolute(), path.stat().st_mtime_ns)


@cache
def _built_in(name: str) -> Engine:
    module, factory, *arguments = _BUILT_IN[name]
    return getattr(import_module(f"earmark.engines.{module}"), factory)(*arguments)


@lru_cache(maxsize=1)
def _neural(path: Path, modified_ns: int) -> Engine:
    """Kept until the file changes, so that a loop over `earmark.compare` loads the network once."""
    from earmark.engines.neural import NeuralEngine
    from earmark.network.runtime import Network

    return NeuralEngine.shipped(Network(path))
