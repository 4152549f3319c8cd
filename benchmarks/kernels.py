"""The papers' numerical work beside the usual way to do it. Each row checks that both give the same answer."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.bench import CLIP_S, Bench
from benchmarks.rows import Row, speed_up
from benchmarks.timing import in_turns
from earmark.arrays import Floats
from earmark.audio import load
from earmark.dsp.cepstra import mfcc
from earmark.dsp.subtraction import pause_noise
from earmark.engines.svm import COEFFICIENTS, ENHANCER, PAPER_RATE_HZ, SETTINGS, at_paper_rate
from earmark.plumbing.parallel import worker_count
from earmark.stats import gmm, svm
from tests.support import subspace_reference

COMPONENTS = 160
CLIP_FRAMES = 100 * CLIP_S


def gmm_scoring(bench: Bench) -> Iterator[Row]:
    """Weights, means and variances all differ between speakers, so the models share no work."""
    frames, speakers = _cepstra(bench), bench.size(200, quick=20)
    background = gmm.fit(frames, components=COMPONENTS, iterations=5)
    sums = [gmm.moments(background, part) for part in np.array_split(frames, speakers)]
    mixtures = [gmm.adapt(background, each, relevance=4, parameters="wmv") for each in sums]
    bank, peers, clip = gmm.Bank(mixtures), list(map(_as_scikit_learn, mixtures)), frames[:CLIP_FRAMES]

    def theirs() -> Floats:
        return np.array([peer.score_samples(clip) for peer in peers])

    np.testing.assert_allclose(bank.log_likelihoods(clip), theirs(), atol=1e-2)
    our_s, their_s = _fastest(lambda: bank.log_likelihoods(clip), theirs, rounds=bench.size(5, quick=1))
    yield speed_up(f"Exact GMM scoring, {speakers} speakers", our_s, "GaussianMixture", their_s, "ms", at_least=10)


def ubm_training(bench: Bench) -> Iterator[Row]:
    """Both start from randomly drawn frames, so scikit-learn spends no time on k-means."""
    frames, iterations = _cepstra(bench), 10
    peer = GaussianMixture(
        COMPONENTS, covariance_type="diag", max_iter=iterations, tol=0, init_params="random_from_data", random_state=0
    )
    peer.set_params(reg_covar=1e-3)  # single precision needs more than the default

    def ours() -> gmm.Mixture:
        return gmm.fit(frames, components=COMPONENTS, iterations=iterations)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        our_s, their_s = _fastest(ours, lambda: peer.fit(frames), rounds=bench.size(2, quick=1))
    np.testing.assert_allclose(ours().log_likelihoods(frames).mean(), peer.score(frames), rtol=0.03)
    work = f"UBM training, {len(frames):,} frames, {iterations} iterations"
    yield speed_up(work, our_s, "GaussianMixture", their_s, "ms", at_least=3)


def svm_scoring(bench: Bench) -> Iterator[Row]:
    """One multi-class SVC is the peer's best form: it too shares kernel values between the pairs."""
    frames, speakers = _cepstra(bench)[:, :COEFFICIENTS], 20
    frames = frames / frames.std(axis=0)
    classes = [svm.codebook(part, SETTINGS.points) for part in np.array_split(frames, speakers)]
    machines = {(i, j): SETTINGS.train(classes[i], classes[j]) for i, j in combinations(range(speakers), 2)}
    pairwise, clip = SETTINGS.pairwise(classes, machines), frames[:CLIP_FRAMES]
    peer = SVC(C=SETTINGS.penalty, gamma=SETTINGS.gamma, decision_function_shape="ovo")
    peer.fit(np.concatenate(classes), np.repeat(range(speakers), list(map(len, classes))))

    def theirs() -> Floats:
        return expit(peer.decision_function(clip)).mean(axis=0) - 0.5

    np.testing.assert_allclose(pairwise.margins(clip)[np.triu_indices(speakers, 1)], theirs(), atol=5e-3)
    our_s, their_s = _fastest(lambda: pairwise.margins(clip), theirs, rounds=bench.size(15, quick=3))
    yield speed_up(f"Pairwise SVM scoring, {speakers} speakers", our_s, "SVC", their_s, "ms", at_least=5)


def subspace_enhancement(bench: Bench) -> Iterator[Row]:
    noisy = load(bench.clips[0], rate=PAPER_RATE_HZ).samples
    noise = pause_noise(noisy, PAPER_RATE_HZ)

    def theirs() -> Floats:
        return subspace_reference.perceptual(noisy, noise, PAPER_RATE_HZ, ENHANCER)

    np.testing.assert_allclose(ENHANCER(noisy, noise, PAPER_RATE_HZ), theirs(), atol=1e-3)
    our_s, their_s = _fastest(lambda: ENHANCER(noisy, noise, PAPER_RATE_HZ), theirs, rounds=bench.size(5, quick=1))
    yield speed_up("Subspace enhancement, 3 s", our_s, "frame-by-frame reference", their_s, "ms", at_least=10)


def _fastest(ours: Callable[[], object], theirs: Callable[[], object], *, rounds: int) -> list[float]:
    """Median seconds, each side with whichever suits it better: one BLAS thread, or one per core."""
    medians = []
    for threads in {1, worker_count()}:
        with threadpool_limits(threads):
            medians.append(np.median(in_turns([lambda _: ours(), lambda _: theirs()], range(rounds + 1)), axis=1))
    return np.min(medians, axis=0).tolist()


@cache
def _cepstra(bench: Bench) -> Floats:
    """Eighteen cepstra every 10 ms, in single precision, in which scikit-learn's mixtures are fastest too."""
    samples = at_paper_rate(bench.speech(bench.size(400, quick=60)))
    return mfcc(samples, rate_hz=PAPER_RATE_HZ, frame_samples=200, hop_samples=80, channels=33, coefficients=18)


def _as_scikit_learn(mixture: gmm.Mixture) -> GaussianMixture:
    peer = GaussianMixture(COMPONENTS, covariance_type="diag")
    arrays = mixture.weights, mixture.means, mixture.variances
    peer.weights_, peer.means_, peer.covariances_ = (each.astype(np.float32) for each in arrays)
    peer.precisions_cholesky_ = 1 / np.sqrt(peer.covariances_)
    return peer
