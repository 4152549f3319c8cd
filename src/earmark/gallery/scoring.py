"""Identification, verification and their decisions, written once over the matrix of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from earmark.arrays import FRAMES_PER_S, Arrays, Floats
from earmark.calibration import DEFAULT_FALSE_ACCEPT, Calibration, chances, clip_terms, speaker_terms
from earmark.clip import Clip
from earmark.engines.base import (
    DECOY_COSINE,
    EMBEDDING,
    EmbeddingEngine,
    Engine,
    PairCache,
    PairwiseEngine,
    Profile,
    capabilities_of,
)
from earmark.errors import CalibrationError, InputError, LimitError, NotFoundError
from earmark.gallery.reasons import advice_for, caveat_for, is_tie, reason_for
from earmark.quality import Quality, pooled
from earmark.results import Candidate, Result, Verification

DEFAULT_TOP = 5
MIN_FALSE_ACCEPT = 1e-12
# A long clip is first judged on a few pieces of a second. They are one more chance for a stranger, so a small one.
_LONG_SPEECH_S, _FIRST_PIECES, _FIRST_RATE_SHARE = 9, 3, 0.1


def measure(engine: Engine, clip: Clip) -> Profile:
    """The statistics of one enrolment recording."""
    return Profile(engine.statistics(clip), clip.quality)


def features_and_statistics(engine: Engine, clip: Clip) -> tuple[Arrays, Arrays]:
    if isinstance(engine, EmbeddingEngine):
        return engine.features_and_statistics(clip)
    return engine.features(clip), engine.statistics(clip)


def combine(engine: Engine, statistics: Sequence[Profile]) -> Profile:
    """A speaker's voiceprint, from the statistics of their recordings. Silent ones count only if all are."""
    spoken = [each for each in statistics if each.quality.has_speech] or statistics
    return Profile(engine.voiceprint([each.arrays for each in spoken]), pooled([each.quality for each in spoken]))


def pool(engine: Engine, clips: Sequence[Profile]) -> Profile:
    """The features of several clips of one voice as those of one. An engine that cannot pool gets the longest."""
    if len(clips) == 1 or not isinstance(engine, EmbeddingEngine):
        return max(clips, key=lambda each: each.quality.speech_s)
    speech_s = np.array([each.quality.speech_s for each in clips])
    return Profile(engine.pool([each.arrays for each in clips], speech_s), pooled([each.quality for each in clips]))


def terms_of(voiceprints: Sequence[Profile]) -> Floats:
    """What a calibration knows of each speaker."""
    cosines = [float(each.arrays.get(DECOY_COSINE, 0)) for each in voiceprints]
    return speaker_terms([each.quality for each in voiceprints], cosines)


def checked_rate(false_accept: float) -> float:
    if not MIN_FALSE_ACCEPT <= false_accept < 1:
        raise InputError(
            f"the false-accept rate must lie between 0 and 1, such as 0.01 for 1%, and be {MIN_FALSE_ACCEPT} at least; "
            f"not {false_accept}"
        )
    return false_accept


def check_size(engine: Engine, speakers: int) -> None:
    if (most := capabilities_of(engine).max_speakers) is not None and speakers > most:
        raise LimitError(f"the {engine.name} engine takes at most {most} speakers, and there are {speakers}")


class Bystanders(NamedTuple):
    """A sample of enrolled people who cannot be named here, but who show how alike the population's voices are."""

    voiceprints: Sequence[Profile] = ()
    people: int = 0  # that the sample stands for


NO_BYSTANDERS = Bystanders()


class Gallery:
    """A fixed set of voiceprints, ready to score. Threads may share it. `calibration` overrides the engine's own."""

    def __init__(
        self,
        engine: Engine,
        names: Sequence[str],
        voiceprints: Sequence[Profile],
        *,
        calibration: Calibration | None = None,
        pairs: PairCache | None = None,
        bystanders: Bystanders = NO_BYSTANDERS,
    ) -> None:
        check_size(engine, len(names))
        self.engine = engine
        self.names = tuple(names)
        self.embeddings = tuple(each.arrays.get(EMBEDDING) for each in voiceprints)
        self.enrolments = tuple(each.quality for each in voiceprints)
        self._calibration = calibration or engine.calibration
        scored, sample = [*voiceprints, *bystanders.voiceprints], len(bystanders.voiceprints)
        self.terms = terms_of(scored)
        self._people = np.repeat([1, bystanders.people / max(sample, 1)], [len(voiceprints), sample])
        self._people *= [each.quality.has_speech for each in scored]
        prepare = engine.scorer if pairs is None else partial(cast(PairwiseEngine, engine).scorer, pairs=pairs)
        self._scorer = prepare([each.arrays for each in scored]) if voiceprints else None

    @staticmethod
    def from_statistics(
        engine: Engine, statistics: Mapping[str, Sequence[Profile]], *, calibration: Calibration | None = None
    ) -> Gallery:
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
        return self._scorer(features)[:, : len(self.names)]

    def llr(self, features: Sequence[Arrays], qualities: Sequence[Quality], *, claimed: bool = False) -> Floats:
        """Calibrated log-likelihood ratios, (clips, speakers). A speaker who never spoke scores minus infinity.

        Whoever claims a name may be more like its owner than the rest of the gallery is. So where names are `claimed`,
        the others can lower an llr but never raise it.
        """
        if self._scorer is None or not len(features):
            return self.scores(features)
        spoke = self._people > 0
        trials = np.where(spoke, self._scorer(features), 0), clip_terms(qualities), self.terms
        llr = self.calibration.llr(*trials, self._people)
        if claimed:
            llr = np.minimum(llr, self.calibration.llr(*trials, 0 * self._people))
        return np.where(spoke, llr, -np.inf)[:, : len(self.names)]

    def thresholds(
        self,
        column: int,
        qualities: Sequence[Quality],
        *,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        trials: float | None = None,
    ) -> Floats:
        """The llr that each clip needs to match one speaker. A stranger gets `trials` tries, or the gallery's."""
        trials = chances(len(self.names)) if trials is None else trials
        terms = clip_terms(qualities), self._terms_of(column)
        return self.calibration.threshold(*terms, false_accept=false_accept, trials=trials)[:, 0]

    def decide(
        self, llr: Floats, quality: Quality, *, top: int = DEFAULT_TOP, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> Result:
        """The identification of one clip, from its row of `llr`."""
        ranked = np.flatnonzero(np.isfinite(llr))
        ranked = ranked[np.argsort(-llr[ranked], kind="stable")[: max(top, 2)]]
        result = self._result(ranked.tolist(), llr, quality, false_accept, claimed=False)
        return replace(result, candidates=result.candidates[:top])

    def identify(self, clip: Clip, *, top: int = DEFAULT_TOP, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Result:
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}")
        if not clip.quality.has_speech or not self.names:
            return self.decide(np.empty(0), clip.quality)
        is_long = clip.quality.speech_s >= _LONG_SPEECH_S and not clip.quality.several_voices
        if is_long and isinstance(self.engine, EmbeddingEngine):
            first = self._identify(
                clip.spread_pieces(_FIRST_PIECES, FRAMES_PER_S), top, _FIRST_RATE_SHARE * false_accept
            )
            if first.speaker is not None:
                return replace(first, quality=clip.quality)
        return self._identify(clip, top, false_accept)

    def identify_pooled(self, clips: Sequence[Profile], *, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Result:
        """The features of several clips of one voice, identified as one clip: more speech is more evidence."""
        features, quality = pool(self.engine, clips)
        return self.decide(self.llr([features], [quality])[0], quality, false_accept=false_accept)

    def verify(self, name: str, clip: Clip, *, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Verification:
        if name not in self.names:
            raise NotFoundError(f"no speaker named {name!r} is enrolled")
        column, row = self.names.index(name), np.full(len(self.names), -np.inf)
        if clip.quality.has_speech:
            row = self.llr([self.engine.features(clip)], [clip.quality], claimed=True)[0]
        columns = [column] if np.isfinite(row[column]) else []
        return Verification(**vars(self._result(columns, row, clip.quality, false_accept, claimed=True)))

    def verify_channels(self, name: str, channels: Sequence[Clip], *, false_accept: float) -> Verification:
        """The best of a call's channels. Each is a chance for a stranger, so they share the false-accept rate."""
        results = [self.verify(name, each, false_accept=false_accept / len(channels)) for each in channels]
        channel = max(range(len(results)), key=lambda at: (results[at].accepted, results[at].llr or -np.inf))
        best = results[channel]
        advice = caveat_for(name, channel) if best.accepted else best.advice
        return replace(best, channel=channel, advice=advice, quality=replace(best.quality, several_voices=True))

    def _identify(self, clip: Clip, top: int, false_accept: float) -> Result:
        row = self._llr_row(self.engine.features(clip), clip.quality, top)
        return self.decide(row, clip.quality, top=top, false_accept=false_accept)

    def _llr_row(self, features: Arrays, quality: Quality, wanted: int) -> Floats:
        """One clip's llrs, of which at least the best `wanted` are finite."""
        return self.llr([features], [quality])[0]

    def _terms_of(self, column: int) -> Floats:
        return self.terms[[column]]

    def _result(self, columns: list[int], llr: Floats, quality: Quality, rate: float, *, claimed: bool) -> Result:
        """From the columns of the candidates, best first."""
        candidates = tuple(Candidate(self.names[each], float(llr[each])) for each in columns if quality.has_speech)
        result = Result(
            "unknown" if quality.has_speech else "no_speech", None, None, None, self.engine.name, (), quality
        )
        if candidates:
            best = candidates[0]
            [threshold] = self.thresholds(
                columns[0], [quality], false_accept=rate, trials=1 if claimed else None
            ).tolist()
            origin = self.calibration.origin
            result = replace(result, llr=best.llr, threshold=threshold, candidates=candidates, calibration=origin)
            if best.llr > threshold and not is_tie(candidates):
                caveat = caveat_for(best.speaker) if quality.several_voices else None
                return replace(result, decision="match", speaker=best.speaker, advice=caveat)
        reason, names = reason_for(candidates, quality), [each.speaker for each in candidates if each.speaker]
        return replace(result, reason=reason, advice=advice_for(reason, names, claimed=claimed))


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
    if reference.quality.several_voices:
        probe = probe.with_several_voices(True)
    if not probe.quality.has_speech:
        return Verification(**vars(Gallery(engine, (), ()).identify(probe)))
    gallery = Gallery.from_statistics(engine, {"": [measure(engine, reference)]}, calibration=calibration)
    return replace(gallery.verify("", probe, false_accept=false_accept), speaker=None, candidates=())


def _merit(clip: Clip) -> tuple[bool, float, bytes]:
    """Twice the speech or twice the bandwidth counts as 3 dB of SNR, and above 25 dB more SNR does not help."""
    quality = clip.quality
    merit_db = min(quality.snr_db, 25) + 10 * np.log10(1 + quality.speech_s * quality.bandwidth_hz)
    return quality.has_speech, merit_db, clip.samples.tobytes()
