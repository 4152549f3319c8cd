"""Many of the paper's systems evaluated together, sharing spectra, models and likelihoods."""

from collections.abc import Mapping, Sequence

import numpy as np

from earmark.arrays import Arrays
from earmark.engines.subband.models import Background, Speakers, observe, training_frames
from earmark.engines.subband.systems import Design, System
from earmark.errors import InputError
from earmark.evaluation.degradation import load_samples
from earmark.evaluation.split import Split
from earmark.evaluation.systems import FamilyScorer, Outcome, Take
from earmark.plumbing.fingerprint import digest
from earmark.results import Progress
from earmark.training.subband import fit_backgrounds

RELIABLE_SHARE = "reliable share"  # reported like a system's scores


class SubbandFamily:
    """`systems` by the names to report them under. For `inspected`, the share of reliable features is reported too."""

    def __init__(
        self, systems: Mapping[str, System], backgrounds: Mapping[Design, Background], inspected: System | None = None
    ) -> None:
        self._systems, self._backgrounds, self._inspected = systems, backgrounds, inspected
        self.systems = [*systems, *([RELIABLE_SHARE] if inspected else [])]
        self.key = digest(systems, inspected, list(backgrounds), *(each.to_array() for each in backgrounds.values()))

    @classmethod
    def train(
        cls,
        systems: Mapping[str, System],
        split: Split,
        *,
        line: bool,
        progress: Progress,
        inspected: System | None = None,
    ) -> SubbandFamily:
        """With background models from the split's own background speakers, heard over a telephone if `line`."""
        if not split.background:
            raise InputError("the background models need speakers of their own: give some rows the role background")
        clips = (load_samples(each, line=line) for each in split.background)
        designs = (system.design for system in systems.values())
        return cls(systems, fit_backgrounds(designs, clips, len(split.background), progress), inspected)

    def features(self, take: Take) -> dict[Design, Arrays]:
        return observe(self._backgrounds, take.samples)

    def statistics(self, take: Take) -> Arrays:
        return {
            digest(design): self._backgrounds[design].moments(training_frames(design, clip)).astype(np.float32)
            for design, clip in self.features(take).items()
        }

    def scorer(self, enrolment: Mapping[str, Sequence[Arrays]]) -> FamilyScorer:
        models = {
            design: [
                background.speaker(np.sum([each[digest(design)] for each in own], axis=0)) for own in enrolment.values()
            ]
            for design, background in self._backgrounds.items()
        }
        galleries = {
            (design, recombination): Speakers(self._backgrounds[design], recombination, models[design])
            for design, recombination in {(each.design, each.recombination) for each in self._systems.values()}
        }

        def score(clips: Sequence[Mapping[Design, Arrays]]) -> dict[str, Outcome]:
            scores = {name: np.empty((len(clips), len(enrolment))) for name in self.systems}
            for row, clip in enumerate(clips):
                evidence = {key: speakers.evidence(clip[key[0]]) for key, speakers in galleries.items()}
                for name, system in self._systems.items():
                    own = evidence[system.design, system.recombination]
                    scores[name][row] = own.scores(system.selection)
                    if system == self._inspected:
                        scores[RELIABLE_SHARE][row] = own.reliable_shares()
            return {name: Outcome(matrix) for name, matrix in scores.items()}

        return score
