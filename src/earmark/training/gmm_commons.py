"""What the voiceprints of a corpus have in common, for the gmm engine to ignore, and the calibration that follows."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Arrays
from earmark.engines.gmm import GmmEngine
from earmark.engines.gmm.model import Model
from earmark.gallery import combine
from earmark.training.calibration import fit
from earmark.training.simulation import Population
from earmark.training.trials import trials_of


def fit_commons(model: Model, corpora: Sequence[Sequence[Population]]) -> tuple[Arrays, GmmEngine]:
    """Each corpus is calibrated on under the others' commons, as its own would make it look easier than users'."""
    means, trials = [_mean_voiceprint(model, corpus[0]) for corpus in corpora], []
    for index, corpus in enumerate(corpora):
        others = means[:index] + means[index + 1 :]
        trials += trials_of(GmmEngine(model, _directions(others or means)), corpus)
    commons = _directions(means)
    return commons, GmmEngine(model, commons, fit(trials))


def _mean_voiceprint(model: Model, population: Population) -> Arrays:
    voiceprints = [combine(GmmEngine(model), person.enrolment).arrays for person in population.people]
    shift, usage = (np.mean([each[name] for each in voiceprints], 0, float) for name in ("shift", "usage"))
    return {"shift": shift * model.shift_scale, "usage": usage}


def _directions(means: Sequence[Arrays]) -> Arrays:
    """(prototypes, dimensions, corpora), orthonormal."""
    stacked = {name: np.stack([each[name] for each in means], axis=2) for name in means[0]}
    return {name: np.linalg.qr(columns)[0].astype(np.float16) for name, columns in stacked.items()}
