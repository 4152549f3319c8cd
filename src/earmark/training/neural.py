"""The neural engine's whitening and calibration, from corpora that were simulated with no whitening."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earmark.arrays import Floats, unit
from earmark.engines.base import EMBEDDING, Profile
from earmark.engines.neural import NeuralEngine
from earmark.network.runtime import Network
from earmark.training.calibration import fit
from earmark.training.simulation import Person, Population
from earmark.training.trials import trials_of

_MEAN_WEIGHT = 2  # of what a population's voices share, beside how far one voice moves
_SHRINKAGE = 2  # more whitening suits the corpora that it was fitted on, and no others


def fit_neural(network: Network, corpora: Sequence[Sequence[Population]]) -> tuple[Floats, NeuralEngine]:
    """Each corpus is calibrated on under the others' whitening, as its own would make it look easier than users'."""
    scatters, trials = [nuisance_scatter(corpus) for corpus in corpora], []
    for index, corpus in enumerate(corpora):
        others = scatters[:index] + scatters[index + 1 :]
        engine = NeuralEngine(network, whitening(others or scatters))
        trials += trials_of(engine, [replace(each, people=_whitened(engine, each.people)) for each in corpus])
    matrix = whitening(scatters)
    return matrix, NeuralEngine(network, matrix, fit(trials))


def nuisance_scatter(corpus: Sequence[Population]) -> Floats:
    """The directions in which conditions move one voice, and those that all the voices of a population share."""
    embeddings = [
        [np.array([probe.profile.arrays[EMBEDDING] for probe in p.probes]) for p in each.people] for each in corpus
    ]
    voices = [unit(own.sum(axis=0)) for own in embeddings[0]]
    moves = np.vstack([own - np.outer(own @ voice, voice) for own, voice in zip(embeddings[0], voices, strict=True)])
    recorded, *simulated = (np.vstack(population).mean(axis=0) for population in embeddings)
    means = np.array([recorded] * max(2 * len(simulated), 1) + simulated)
    return moves.T @ moves / len(moves) + _MEAN_WEIGHT * means.T @ means / len(means)


def whitening(scatters: Sequence[Floats]) -> Floats:
    """Nothing is centred: a mean would not suit other people."""
    spreads, axes = np.linalg.eigh(np.mean(scatters, axis=0))
    return (axes / np.sqrt(spreads / spreads.mean() + _SHRINKAGE) @ axes.T).astype(np.float16)


def whitened(engine: NeuralEngine, profile: Profile) -> Profile:
    """The features that this engine would give, from those of one without whitening."""
    return profile._replace(arrays=profile.arrays | {EMBEDDING: engine.whiten(profile.arrays[EMBEDDING])})


def _whitened(engine: NeuralEngine, people: Sequence[Person]) -> list[Person]:
    return [
        person._replace(probes=[probe._replace(profile=whitened(engine, probe.profile)) for probe in person.probes])
        for person in people
    ]
