"""A speaker network in the form in which it runs, and is cached."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.dsp.filterbank import Window


@dataclass(frozen=True)
class Prepared:
    model: bytes
    optimised: bool
    window: Window
    name: str  # empty for a network that earmark does not know
    answer: Floats  # what `model` made of the probe when it was checked

    def to_arrays(self) -> Arrays:
        return vars(self) | {"model": np.frombuffer(self.model, np.uint8)}

    @staticmethod
    def from_arrays(held: Arrays) -> Prepared:
        facts = (held[name].item() for name in ("optimised", "window", "name"))
        return Prepared(held["model"].tobytes(), *facts, answer=held["answer"])  # type: ignore[misc]
