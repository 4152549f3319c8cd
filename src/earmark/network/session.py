"""A session of a network that takes one clip's frames."""

import numpy as np

from earmark.arrays import Floats
from earmark.plumbing.inference import open_session


class Session:
    def __init__(self, model: bytes, *, optimised: bool = False) -> None:
        self._session = open_session(model, optimised=optimised)
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[-1].name]

    def run(self, frames: Floats) -> Floats:
        return self._session.run(self._outputs, {self._input: np.asarray(frames, np.float32)[None]})[0][0]
