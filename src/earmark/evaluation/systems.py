"""What gets evaluated: earmark's engines, or any family of systems that share computation."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

import earmark
from earmark.arrays import Arrays, Floats, Ints
from earmark.calibration import DEFAULT_FALSE_ACCEPT, Calibration
from earmark.clip import Clip, analyse
from earmark.engines.base import Engine, Profile, capabilities_of
from earmark.engines.portable import PortableEngine
from earmark.gallery import Gallery, checked_rate, measure
from earmark.plumbing.fingerprint import digest
from earmark.store import Store
from earmark.store.calibrations import OwnCalibration, outdated_notice
from earmark.store.encoding import decode_profile, encode_profile

logger = logging.getLogger(__name__)


class Take:
    """One recording in one condition. It is analysed on first use, once for all families."""

    def __init__(self, samples: Floats) -> None:
        self.samples = samples  # mono, 16 kHz
        self._computed: dict[str, Any] = {}

    def once(self, key: str, compute: Callable[[], Any]) -> Any:
        """What `compute` gives, shared by all families that ask under the same key."""
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    @property
    def clip(self) -> Clip:
        return self.once("clip", lambda: analyse(self.samples, expect_speech=True))


class Outcome(NamedTuple):
    scores: Floats  # (clips, speakers); minus infinity where there is none
    named: Ints | None = None  # from systems that decide, whose scores are llrs: each clip's column, or -1


FamilyScorer = Callable[[Sequence[Any]], Mapping[str, Outcome]]


class Family(Protocol):
    """Systems that share features. Threads share a family, and a cluster pickles it."""

    @property
    def key(self) -> str:
        """Changes whenever the scores would."""

    @property
    def systems(self) -> Sequence[str]: ...

    def statistics(self, take: Take) -> Arrays:
        """What enrolment needs of one recording."""

    def features(self, take: Take) -> Any:
        """What scoring needs of one test clip."""

    def scorer(self, enrolment: Mapping[str, Sequence[Arrays]]) -> FamilyScorer:
        """Enrol the speakers. The result scores the features of some clips with every system."""


class EngineFamily:
    """One of earmark's engines, scored and decided as by `identify`, with any calibration that the store `db` has."""

    def __init__(
        self,
        name: str,
        model: Path | None = None,
        *,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        db: Path | None = None,
    ) -> None:
        self._portable = PortableEngine(name, model)
        self._false_accept = checked_rate(false_accept)
        self.systems = (self._engine.name if name == "auto" else name,)
        self.own_calibration = _own_calibration(db, self._engine) if db else None
        own = self.own_calibration and self.own_calibration.to_json()
        self.key = digest(self.systems, self._engine.key, false_accept, own, *_package_files())

    @property
    def _engine(self) -> Engine:
        return self._portable.engine

    def statistics(self, take: Take) -> Arrays:
        return {"profile": np.frombuffer(encode_profile(measure(self._engine, take.clip)), np.uint8)}

    def features(self, take: Take) -> Profile | None:
        if not take.clip.quality.has_speech:
            return None
        key = capabilities_of(self._engine).features_key or self._engine.key
        return Profile(take.once(key, lambda: self._engine.features(take.clip)), take.clip.quality)

    def scorer(self, enrolment: Mapping[str, Sequence[Arrays]]) -> FamilyScorer:
        profiles = {name: [decode_profile(one["profile"].tobytes()) for one in own] for name, own in enrolment.items()}
        gallery = Gallery.from_statistics(self._engine, profiles, calibration=self.own_calibration)
        return lambda clips: {self.systems[0]: self._outcome(gallery, clips)}

    def _outcome(self, gallery: Gallery, clips: Sequence[Profile | None]) -> Outcome:
        spoken = {row: clip for row, clip in enumerate(clips) if clip is not None}
        features, qualities = [each.arrays for each in spoken.values()], [each.quality for each in spoken.values()]
        scores, named = np.full((len(clips), len(gallery.names)), -np.inf), np.full(len(clips), -1)
        if not (self.own_calibration or self._engine.calibration):
            scores[list(spoken)] = gallery.scores(features)
            return Outcome(scores)
        scores[list(spoken)] = gallery.llr(features, qualities)
        for row, clip in spoken.items():
            if gallery.decide(scores[row], clip.quality, top=1, false_accept=self._false_accept).decision == "match":
                named[row] = scores[row].argmax()
        return Outcome(scores, named)


def _own_calibration(db: Path, engine: Engine) -> Calibration | None:
    with closing(Store(db)) as store:
        store.generation()  # a mistyped store would otherwise mean the shipped calibration
        own = OwnCalibration(store, engine)
        if own.state() == "outdated":
            logger.warning("%s", outdated_notice(engine))
        elif own.state() == "none":
            logger.warning("%s has no calibration of its own for the %s engine", db, engine.name)
        return own.load()


def _package_files() -> list[bytes]:
    """An engine's key leaves out its calibration and its scoring code, which researchers edit between runs."""
    paths = sorted(Path(earmark.__file__).parent.rglob("*"))
    return [path.read_bytes() for path in paths if path.is_file() and path.parent.name != "__pycache__"]
