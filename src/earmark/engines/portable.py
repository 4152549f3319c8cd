"""Engines that can be sent to a cluster's workers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from earmark.engines import registry
from earmark.engines.base import Engine
from earmark.errors import ClusterError
from earmark.network.hub import named_model


class PortableEngine:
    """An engine that travels by name. A worker loads its own, and must end up with the same one."""

    def __init__(self, engine: str | Engine, model: str | os.PathLike[str] | None = None) -> None:
        self.engine = registry.create(engine, model) if isinstance(engine, str) else engine
        self._name = engine if isinstance(engine, str) and engine != "auto" else self.engine.name
        self._model = model

    def __reduce__(self) -> tuple[Callable[..., PortableEngine], tuple[Any, ...]]:
        model = named_model(self._model)
        return _reload, (self._name, model and model.absolute(), self.engine.key)


def _reload(name: str, model: Path | None, key: str) -> PortableEngine:
    portable = PortableEngine(name, model)
    if portable.engine.key != key:
        raise ClusterError(f"a worker's {name} engine differs from this one: give all the same earmark and model")
    return portable
