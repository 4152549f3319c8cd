"""The system of Wang et al. as an engine: subspace enhancement, 13 MFCCs and pairwise probabilistic SVMs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import soxr

from earmark.arrays import FRAMES_PER_S, PARAMETERS, RATE_HZ, Arrays, Floats, Mask
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.dsp.cepstra import mfcc
from earmark.dsp.piecewise import enhance_samples
from earmark.dsp.subspace import PerceptualSubspace
from earmark.engines.base import Capabilities, PairCache, Scorer
from earmark.plumbing.fingerprint import digest
from earmark.plumbing.parallel import ordered_map
from earmark.stats import svm

PAPER_RATE_HZ = 8000
FRAME_SAMPLES = 256
HOP_SAMPLES = 128
COEFFICIENTS = 13
BACKGROUND_FILE = PARAMETERS / "svm.npz"
MAX_SPEAKERS = 200  # 19,900 machines, every one of which scores every frame
_STEP_PER_VOTE = 1e-4
# The very closest of the cohort is left out: in calibration, which shares its speakers, that can be the voice itself.
_CLOSEST = slice(-8, -1)


@dataclass(frozen=True)
class Settings:
    """What the paper leaves unstated about features and machines."""

    first_coefficient: int = 1  # 0 takes c0 to c12, with c0 relative to the clip's mean
    loudest_share: float = 0.6  # of the frames
    mean_removed: float = 0.3  # share of the clip's mean cepstrum
    mixed_back: float = 0.1  # share of what enhancement took out
    points: int = 128  # k-means centres that stand for a speaker's frames
    kernel: svm.KernelKind = "rbf"
    gamma: float = 0.15  # for cepstra of unit variance
    penalty: float = 2.0

    def cepstra(self, samples: Floats, enhanced: Floats, speech: Mask | None = None) -> Floats:
        """(frames, 13) of 8 kHz samples. `speech`, at FRAMES_PER_S, narrows the frames to choose from."""
        mixed = enhanced + self.mixed_back * (samples - enhanced)
        frames = mfcc(
            mixed,
            rate_hz=PAPER_RATE_HZ,
            frame_samples=FRAME_SAMPLES,
            hop_samples=HOP_SAMPLES,
            channels=24,
            coefficients=COEFFICIENTS + 1,
            first=0,
        )
        if speech is not None and speech.any():
            starts = np.arange(len(frames)) * HOP_SAMPLES * FRAMES_PER_S // PAPER_RATE_HZ
            frames = frames[speech.take(starts, mode="clip")]
        if len(frames):
            frames = frames[frames[:, 0] >= np.quantile(frames[:, 0], 1 - self.loudest_share)]
            frames -= frames.mean(axis=0) * np.array([1] + [self.mean_removed] * COEFFICIENTS)
        return np.ascontiguousarray(frames[:, self.first_coefficient :][:, :COEFFICIENTS])

    def train(self, positive: Floats, negative: Floats) -> Floats:
        return svm.train(positive, negative, kernel=svm.Kernel(self.kernel, self.gamma), penalty=self.penalty)

    def pairwise(self, classes: Sequence[Floats], machines: dict[tuple[int, int], Floats]) -> svm.Pairwise:
        return svm.Pairwise(classes, machines, svm.Kernel(self.kernel, self.gamma))


SETTINGS = Settings()
ENHANCER = PerceptualSubspace()


def at_paper_rate(samples: Floats) -> Floats:
    return soxr.resample(samples, RATE_HZ, PAPER_RATE_HZ)


def clip_cepstra(clip: Clip) -> Floats:
    samples = at_paper_rate(clip.samples)
    return SETTINGS.cepstra(samples, enhance_samples(samples, ENHANCER, rate_hz=PAPER_RATE_HZ), clip.speech)


class SvmEngine:
    """Pairwise comparison picks the speaker, as in the paper, and that would name somebody for every voice.

    So a speaker's score is the margin of their machine against a background class, less what the closest of some
    other speakers reach against it. That means the same in a gallery of any size. The score is lowered only where it
    would otherwise outrank the winner of the pairwise comparison.
    """

    name = "svm"
    capabilities = Capabilities(compares_pairs=True, max_speakers=MAX_SPEAKERS)

    def __init__(self) -> None:
        with np.load(BACKGROUND_FILE) as file:
            arrays = {name: values.astype(np.float32) for name, values in file.items()}
        self._scale, self._background = arrays["scale"], arrays["points"]
        self._cohort, self._cohort_machines = arrays["cohort_points"], arrays["cohort_machines"]
        self.key = f"svm-{digest(ANALYSIS_VERSION, SETTINGS, ENHANCER, self._scale, self._background)}"
        self.calibration: Calibration | None = shipped(self.name)

    def features(self, clip: Clip) -> Arrays:
        return {"frames": clip_cepstra(clip) / self._scale}

    def statistics(self, clip: Clip) -> Arrays:
        return self.features(clip)

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        points = svm.codebook(np.concatenate([each["frames"] for each in statistics]), SETTINGS.points)
        return {"points": points, "against_background": SETTINGS.train(points, self._background)}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        classes = [each["points"] for each in voiceprints]
        machines = _pair_machines(classes, {} if pairs is None else pairs)
        against = [*(each["against_background"] for each in voiceprints), *self._cohort_machines]
        machines |= {(i, len(against)): machine for i, machine in enumerate(against)}
        pairwise, count = SETTINGS.pairwise([*classes, *self._cohort, self._background], machines), len(classes)

        def scores(frames: Floats) -> Floats:
            margins = pairwise.margins(frames)
            own = margins[:count, -1] - np.sort(margins[count:-1, -1])[_CLOSEST].mean()
            votes = svm.votes(margins[:count, :count])
            winner = votes.argmax()
            return np.minimum(own, own[winner] + _STEP_PER_VOTE * (votes - votes[winner]))

        return lambda clips: np.array([scores(each["frames"]) for each in clips]).reshape(-1, count)


def _pair_machines(classes: Sequence[Floats], cache: PairCache) -> dict[tuple[int, int], Floats]:
    """Train the pairs that the cache lacks.

    The solver stops at a point that depends on which class comes first. So the classes' content decides that, in
    training and in the cache, and the order of enrolment cannot change a score.
    """
    contents = [points.tobytes() for points in classes]
    leads = {(i, j): contents[i] <= contents[j] for i, j in combinations(range(len(classes)), 2)}

    def train(pair: tuple[int, int]) -> Arrays:
        first, second = pair if leads[pair] else pair[::-1]
        return {"machine": SETTINGS.train(classes[first], classes[second])}

    missing = [pair for pair in leads if pair not in cache]
    cache.update(zip(missing, ordered_map(train, missing), strict=True))
    return {
        (i, j): cache[i, j]["machine"] if first else svm.reverse(cache[i, j]["machine"], len(classes[j]))
        for (i, j), first in leads.items()
    }
