"""The user's own calibrations. One that no longer fits its engine is kept until they remove it."""

import re
from typing import Literal

from earmark.calibration import FORMAT, Calibration
from earmark.engines.base import Engine
from earmark.plumbing.fingerprint import digest
from earmark.store.voices import Store

_DIGEST = re.compile("[-/][0-9a-f]{32}$")


def subject_of(key: str) -> str:
    """What stays of a key from release to release, such as gmm or neural/campplus-zh-en."""
    return _DIGEST.sub("", key)


def outdated_notice(engine: Engine) -> str:
    return (
        f"the store's own calibration was fitted for an earlier version of the {engine.name} engine, so it is kept "
        "but not used: refit it with `earmark calibrate CORPUS`, or remove it with `earmark calibrate --reset`"
    )


class OwnCalibration:
    """One engine's, in a store that need not exist."""

    def __init__(self, store: Store, engine: Engine) -> None:
        self._store, self._engine = store, engine
        self._subject = subject_of(engine.key) if _DIGEST.search(engine.key) else engine.name
        self._key = f"{self._subject}/{digest(engine.key, FORMAT)}"

    def load(self) -> Calibration | None:
        text = self._held().get(self._key)
        return Calibration.from_json(text, origin="own") if text else None

    def state(self) -> Literal["none", "current", "outdated"]:
        held = self._held()
        return "current" if self._key in held else "outdated" if held else "none"

    def save(self, calibration: Calibration) -> None:
        self._store.save_calibration(self._key, calibration.to_json())

    def remove(self) -> None:
        """Outdated ones too."""
        self._store.remove_calibrations(list(self._held()))

    def _held(self) -> dict[str, str]:
        held = self._store.calibrations() if self._store.exists() else {}
        # The first release kept a calibration under the engine's own key.
        return {key: text for key, text in held.items() if subject_of(key) == self._subject or key == self._engine.key}
