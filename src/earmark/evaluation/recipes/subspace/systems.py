"""The closed-set recognisers of Table II."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.dsp.piecewise import Enhancer, enhance_samples
from earmark.dsp.subspace import PerceptualSubspace
from earmark.dsp.subtraction import SpectralSubtraction
from earmark.engines.svm import PAPER_RATE_HZ, Settings, at_paper_rate
from earmark.evaluation.systems import FamilyScorer, Outcome, Take
from earmark.plumbing.fingerprint import digest
from earmark.stats import svm


@dataclass(frozen=True)
class System:
    """An optional enhancer, then cepstra and pairwise SVMs. It is a `Family` of one."""

    name: str
    enhancer: Enhancer | None
    settings: Settings

    @property
    def key(self) -> str:
        return digest(self)

    @property
    def systems(self) -> Sequence[str]:
        return [self.name]

    def front_end(self, samples: Floats) -> tuple[Floats, Floats]:
        """16 kHz samples at the paper's rate, before and after enhancement."""
        narrow = at_paper_rate(samples)
        return narrow, narrow if self.enhancer is None else enhance_samples(
            narrow, self.enhancer, rate_hz=PAPER_RATE_HZ
        )

    def features(self, take: Take) -> Floats:
        return self.settings.cepstra(*self.front_end(take.samples))

    def statistics(self, take: Take) -> Arrays:
        return {"frames": self.features(take)}

    def scorer(self, enrolment: Mapping[str, Sequence[Arrays]]) -> FamilyScorer:
        votes = self.train([np.concatenate([each["frames"] for each in own]) for own in enrolment.values()])
        return lambda clips: {self.name: Outcome(np.array([votes(frames) for frames in clips]))}

    def train(self, speakers: Sequence[Floats]) -> Callable[[Floats], Floats]:
        """From each speaker's frames to a function that gives a clip's frames their votes."""
        scale = np.concatenate(speakers).std(axis=0)
        classes = [svm.codebook(frames / scale, self.settings.points) for frames in speakers]
        pairs = combinations(range(len(classes)), 2)
        pairwise = self.settings.pairwise(
            classes, {(i, j): self.settings.train(classes[i], classes[j]) for i, j in pairs}
        )
        return lambda frames: svm.votes(pairwise.margins(frames / scale))


# Each as `search` left it.
_PLAIN = Settings(loudest_share=0.25, mean_removed=0, mixed_back=0, points=256, kernel="rbf", gamma=0.3, penalty=8)
_ENHANCED = replace(_PLAIN, loudest_share=0.4, kernel="cubic", penalty=0.5)
PLAIN = System("SVMs", None, _PLAIN)
FOR_CLEAN = System("SVMs tuned for clean speech", None, replace(_PLAIN, loudest_share=1.0, first_coefficient=0))
ENHANCED = System("Enhancement plus SVMs", PerceptualSubspace(), _ENHANCED)
# Beyond the paper.
SUBTRACTED = System("Spectral subtraction plus SVMs", SpectralSubtraction(), _ENHANCED)
SYSTEMS = (PLAIN, FOR_CLEAN, ENHANCED, SUBTRACTED)
