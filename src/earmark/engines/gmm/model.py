"""What the gmm engine ships, and its file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats
from earmark.engines.gmm.bands import BANDS

MODEL_FILE, COMMONS_FILE = PARAMETERS / "gmm.npz", PARAMETERS / "gmm-commons.npz"
_UPPER = np.triu_indices(BANDS)


@dataclass(frozen=True)
class Model:
    """A mixture of clean speech. A voice is a shift of its means, measured in units of the components' `roots`."""

    weights: Floats  # (components,)
    means: Floats  # (components, bands)
    roots: Floats  # (components, bands, bands), the symmetric square roots of the covariances
    nuisance: Floats  # (components, bands, directions), shifts that rooms and noises cause, at their usual size
    projection: Floats  # (components * (bands + 1), embedding size)
    centre: Floats  # (embedding size,)

    @cached_property
    def covariances(self) -> Floats:
        return self.roots @ self.roots

    @cached_property
    def shift_scale(self) -> Floats:
        """Weighs a flattened shift by how much each component is used."""
        return np.repeat(np.sqrt(self.weights), BANDS)

    def to_arrays(self) -> Arrays:
        """At the precision that they need, which keeps the file near a megabyte."""
        steps = np.abs(self.projection).max(axis=0) / 127
        return {
            "weights": self.weights.astype(np.float32),
            "means": self.means.astype(np.float32),
            "roots": self.roots[:, *_UPPER].astype(np.float16),
            "nuisance": self.nuisance.astype(np.float16),
            "projection": np.round(self.projection / steps).astype(np.int8),
            "projection_steps": steps.astype(np.float32),
            "centre": self.centre.astype(np.float32),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Model:
        roots = np.empty((len(arrays["weights"]), BANDS, BANDS), np.float32)
        roots[:, *_UPPER] = roots.mT[:, *_UPPER] = arrays["roots"]
        nuisance, projection = arrays["nuisance"].astype(np.float32), arrays["projection"] * arrays["projection_steps"]
        return cls(arrays["weights"], arrays["means"], roots, nuisance, projection, arrays["centre"])
