"""Identification, verification and their decisions, written once over the matrix of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.calibration import DEFAULT_FALSE_ACCEPT, Calibration, cohort_weight
from earmark.clip import Clip
from earmark.engines.base import SKETCH, Engine, PairCache
from earmark.errors import CalibrationError, InputError, LimitError, NotFoundError
from earmark.quality import Quality, pooled
from earmark.results import Candidate, Result, Verification
from earmark.store import Profile

DEFAULT_TOP = 5
MIN_FALSE_ACCEPT = 1e-12


def measure(engine: Engine, clip: Clip) -> Profile:
    """The statistics of one enrolment recording."""
    return Profile(engine.statistics(clip), clip.quality)


def combine(engine: Engine, statistics: Sequence[Profile]) -> Profile:
    """A speaker's voiceprint, from the statistics of their recordings. Silent ones count only if all are."""
    heard = [each for each in statistics if each.quality.has_speech] or statistics
    return Profile(engine.voiceprint([each.arrays for each in heard]), pooled([each.quality for each in heard]))


def checked_rate(false_accept: float) -> float:
    if not MIN_FALSE_ACCEPT <= false_accept < 1:
        raise InputError(
            f"the false-accept rate must lie between 0 and 1, such as 0.01 for 1%, and be {MIN_FALSE_ACCEPT} at least; "
            f"not {false_accept}"
        )
    return false_accept


def check_size(engine: Engine, speakers: int) -> None:
    if engine.max_speakers is not None and speakers > engine.max_speakers:
        raise LimitError(
            f"the {engine.name} engine takes at most {engine.max_speakers} speakers, and there are {speakers}"
        )


class Gallery:
    """A fixed set of voiceprints, ready to score. Threads may share it.

    `calibration` overrides the engine's own. With `as_cohort`, a larger gallery also shows what each clip scores
    against people like its speaker, which makes llrs hold in a population that the calibration never saw.
    """

    def __init__(
        self,
        engine: Engine,
        names: Sequence[str],
        voiceprints: Sequence[Profile],
        *,
        calibration: Calibration | None = None,
        pairs: PairCache | None = None,
        as_cohort: bool = True,
    ) -> None:
        check_size(engine, len(names))
        self.engine = engine
        self.names = tuple(names)
        self.sketches = tuple(each.arrays.get(SKETCH) for each in voiceprints)
        self._calibration = calibration or engine.calibration
        self.enrolments = tuple(each.quality for each in voiceprints)
        self._spoke = np.array([each.has_speech for each in self.enrolments])
        self._cohort = cohort_weight(len(voiceprints)) if as_cohort else 0
        self._scorer = engine.scorer([each.arrays for each in voiceprints], pairs) if voiceprints else None

    @staticmethod
    def from_statistics(
        engine: Engine, statistics: Mapping[str, Sequence[Profile]], *, calibration: Calibration | None = None
    ) -> "Gallery":
        voiceprints = [combine(engine, each) for each in statistics.values()]
        return Gallery(engine, list(statistics), voiceprints, calibration=calibration)

    @property
    def calibration(self) -> Calibration:
        if self._calibration is None:
            raise CalibrationError(
                "earmark ships no calibration for this network: fit one with `earmark calibrate` on labelled "
                "recordings, and name the store that holds it (--db)"
            )
        return self._calibration

    def scores(self, features: Sequence[Arrays]) -> Floats:
        """The engine's raw scores, (clips, speakers)."""
        if self._scorer is None or not len(features):
            return np.empty((len(features), len(self.names)))
        return self._scorer(features)

    def llr(self, features: Sequence[Arrays], qualities: Sequence[Quality]) -> Floats:
        """Calibrated log-likelihood ratios, (clips, speakers). A speaker who never spoke scores minus infinity."""
        scores = self.scores(features)
        if not scores.size:
            return scores
        return np.where(
            self._spoke, self.calibration.llr(scores, qualities, self.enrolments, cohort=self._cohort), -np.inf
        )

    def threshold(
        self, quality: Quality, *, false_accept: float = DEFAULT_FALSE_ACCEPT, trials: float | None = None
    ) -> float:
        """The llr that a match needs. A stranger gets `trials` chances: by default, one for each speaker."""
        trials = max(len(self.names), 1) if trials is None else trials
        return float(self.calibration.threshold(quality, false_accept=false_accept, trials=trials, cohort=self._cohort))

    def decide(
        self, llr: Floats, quality: Quality, *, top: int = DEFAULT_TOP, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> Result:
        """The identification of one clip, from its row of `llr`."""
        ranked = np.flatnonzero(np.isfinite(llr))
        ranked = ranked[np.argsort(-llr[ranked], kind="stable")[:top]]
        candidates = map(Candidate, [self.names[column] for column in ranked.tolist()], llr[ranked].tolist())
        return self._result(tuple(candidates), quality, false_accept, trials=len(self.names))

    def identify(self, clip: Clip, *, top: int = DEFAULT_TOP, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Result:
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}")
        return self.decide(self._row(clip, top), clip.quality, top=top, false_accept=false_accept)

    def verify(self, name: str, clip: Clip, *, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Verification:
        if name not in self.names:
            raise NotFoundError(f"no speaker named {name!r} is enrolled")
        row = self._row(clip, len(self.names))
        llr = float(row[self.names.index(name)]) if len(row) else -np.inf
        candidates = (Candidate(name, llr),) if np.isfinite(llr) else ()
        return Verification(**vars(self._result(candidates, clip.quality, false_accept, trials=1)))

    def _row(self, clip: Clip, wanted: int) -> Floats:
        """One clip's llrs, of which at least the best `wanted` are finite; empty if there is nothing to score."""
        if not clip.quality.has_speech or not self.names:
            return np.empty(0)
        return self._llr_row(self.engine.features(clip), clip.quality, wanted)

    def _llr_row(self, features: Arrays, quality: Quality, wanted: int) -> Floats:
        return self.llr([features], [quality])[0]

    def _result(self, candidates: tuple[Candidate, ...], quality: Quality, false_accept: float, trials: int) -> Result:
        if not quality.has_speech:
            return Result("no_speech", None, None, None, self.engine.name, (), quality)
        if not candidates:
            return Result("unknown", None, None, None, self.engine.name, (), quality)
        best = candidates[0]
        threshold = self.threshold(quality, false_accept=false_accept, trials=trials)
        if best.llr > threshold:
            return Result("match", best.speaker, best.llr, threshold, self.engine.name, candidates, quality)
        return Result("unknown", None, best.llr, threshold, self.engine.name, candidates, quality)


def compare_clips(
    engine: Engine,
    first: Clip,
    second: Clip,
    *,
    calibration: Calibration | None = None,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
) -> Verification:
    """Are these one voice? The better clip is enrolled, so their order cannot matter; `quality` is the other's."""
    probe, reference = sorted((first, second), key=_merit)
    if not probe.quality.has_speech:
        return Verification("no_speech", None, None, None, engine.name, (), probe.quality)
    gallery = Gallery.from_statistics(engine, {"": [measure(engine, reference)]}, calibration=calibration)
    return replace(gallery.verify("", probe, false_accept=false_accept), speaker=None, candidates=())


def _merit(clip: Clip) -> tuple[bool, float, bytes]:
    """Twice the speech or twice the bandwidth counts as 3 dB of SNR, and above 25 dB more SNR does not help."""
    quality = clip.quality
    merit_db = min(quality.snr_db, 25) + 10 * np.log10(1 + quality.speech_s * quality.bandwidth_hz)
    return quality.has_speech, merit_db, clip.samples.tobytes()
