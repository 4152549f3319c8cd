"""From offered recordings to a speaker in the store: measure, refuse what is doubtful, save in one transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import PurePath

from earmark.arrays import RATE_HZ, Arrays
from earmark.audio import Audio, Source, load, name_of
from earmark.calibration import Calibration
from earmark.clip import analyse
from earmark.corpus import Recording
from earmark.errors import EarmarkError, EnrolmentError, InputError, NotFoundError, StoreError
from earmark.gallery import Profile, combine, measure
from earmark.gallery.doubts import Offer, unlike_the_enrolled, unlike_the_rest
from earmark.gallery.stored import StoredVoiceprints
from earmark.parallel import ordered_map
from earmark.results import Enrolment, Progress, Refusal
from earmark.store import NewRecording, StoredRecording
from earmark.store.encoding import audio_digest, encode_audio
from earmark.store.names import MAX_NAME_LENGTH, canonical, printable

RECORDINGS_PER_COMMIT = 32  # bounds the audio that a bulk enrolment holds in memory


@dataclass(frozen=True)
class Excerpt:
    source: Source
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None

    @staticmethod
    def of(source: Source | Recording) -> "Excerpt":
        if isinstance(source, Recording):
            return Excerpt(source.path, source.channel, source.start_s, source.end_s)
        return Excerpt(source)

    def load(self, rate: int | None = None) -> Audio:
        return load(self.source, channel=self.channel, start_s=self.start_s, end_s=self.end_s, rate=rate)


@dataclass(frozen=True)
class _Measured:
    origin: str
    recording: NewRecording
    statistics: Profile
    features: Arrays  # empty when forced


_Outcome = _Measured | Refusal | None  # None: the speaker has this recording already


class Enroller:
    """Without a calibration nothing tells another person from a poor clip, so only silence is refused."""

    def __init__(
        self, voiceprints: StoredVoiceprints, calibration: Calibration | None, progress: Progress, *, force: bool
    ) -> None:
        self._voiceprints = voiceprints
        self._store, self._engine = voiceprints.store, voiceprints.engine
        self._calibration = calibration
        self._progress = progress
        self._force = force

    def all_or_nothing(self, name: str, excerpts: Sequence[Excerpt]) -> Enrolment:
        name = canonical(name)
        if not excerpts:
            raise InputError(f"no recordings were given for {name!r}")
        outcomes = self._screen(name, list(self._measure_all({name: excerpts})))
        for outcome in outcomes:
            if isinstance(outcome, Refusal):
                raise outcome.error
        return self._save(name, outcomes)

    def each(self, speakers: Mapping[str, Sequence[Source | Recording]]) -> Iterator[Enrolment]:
        """Keeps the good recordings and reports the others. A speaker is on the disk when they are yielded."""
        excerpts: dict[str, list[Excerpt]] = {}
        for name, sources in speakers.items():
            if isinstance(sources, str | bytes):
                raise InputError(f"give the recordings of {name!r} as a list")
            excerpts.setdefault(canonical(name), []).extend(map(Excerpt.of, sources))
        outcomes = self._measure_all(excerpts)
        for name, offered in excerpts.items():
            own = islice(outcomes, len(offered))
            parts = []
            while batch := list(islice(own, RECORDINGS_PER_COMMIT)):
                parts.append(self._save(name, self._screen(name, batch)))
            if parts:
                yield replace(
                    parts[-1],
                    added=sum(part.added for part in parts),
                    repeated=sum(part.repeated for part in parts),
                    refused=tuple(chain.from_iterable(part.refused for part in parts)),
                )

    def _measure_all(self, speakers: Mapping[str, Sequence[Excerpt]]) -> Iterator[_Outcome]:
        total = sum(map(len, speakers.values()))
        jobs = ((name, excerpt) for name, excerpts in speakers.items() for excerpt in excerpts)
        for done, outcome in enumerate(ordered_map(lambda job: self._measure(*job), jobs), 1):
            self._progress("Enrolling", done, total)
            yield outcome

    def _measure(self, name: str, excerpt: Excerpt) -> _Outcome:
        origin = name_of(excerpt.source)
        try:
            audio = excerpt.load()
            digest = audio_digest(audio)
            if self._store.exists() and self._store.holds(name, digest):
                return None
            if not len(audio.samples):
                raise EnrolmentError(f"{origin} holds no samples")
            clip = analyse(load(audio, rate=RATE_HZ).samples)
            if not (clip.quality.has_speech or self._force):
                raise EnrolmentError(f"{origin} holds no speech; force the enrolment to keep it anyway")
        except StoreError:
            raise
        except EarmarkError as error:
            return Refusal(origin, error)
        file = "" if origin == name_of(audio) else printable(PurePath(origin).name)[-MAX_NAME_LENGTH:]
        recording = NewRecording(file, digest, audio.duration_s, clip.quality, encode_audio(audio))
        features = {} if self._force else self._engine.features(clip)
        return _Measured(origin, recording, measure(self._engine, clip), features)

    def _screen(self, name: str, outcomes: Sequence[_Outcome]) -> list[_Outcome]:
        """Turn the clips of another person into refusals."""
        screened = list(outcomes)
        measured = [(index, each) for index, each in enumerate(outcomes) if isinstance(each, _Measured)]
        if self._force or self._calibration is None or not measured:
            return screened
        offers = [Offer(each.features, each.statistics) for _, each in measured]
        known = None
        if any(each.quality.has_speech for each in self._held(name)):
            known = self._voiceprints.gallery_of(name, self._calibration)
        if known and known.names:
            doubted = unlike_the_enrolled(known, offers)
        else:
            doubted = unlike_the_rest(self._engine, self._calibration, offers)
        for (index, each), doubt in zip(measured, doubted, strict=True):
            if doubt:
                cause = f"{each.origin} is clearly not the voice in the other recordings of {name!r}"
                screened[index] = Refusal(
                    each.origin, EnrolmentError(f"{cause}; force the enrolment to keep it anyway")
                )
        return screened

    def _save(self, name: str, outcomes: Sequence[_Outcome]) -> Enrolment:
        measured = [each for each in outcomes if isinstance(each, _Measured)]
        refused = tuple(each for each in outcomes if isinstance(each, Refusal))
        added = self._commit(name, measured) if measured else 0
        held = self._held(name)
        speech_s = sum(each.quality.speech_s for each in held)
        return Enrolment(name, added, len(outcomes) - len(refused) - added, refused, len(held), speech_s)

    def _commit(self, name: str, measured: Sequence[_Measured]) -> int:
        cache = self._voiceprints.cache
        with self._store.writing(create=True):
            ids = self._store.add(name, [each.recording for each in measured])
            fresh = {number: each.statistics for number, each in zip(ids, measured, strict=True) if number is not None}
            cache.save_statistics(fresh)
            # Not saved if earlier recordings were enrolled with another engine; the next reader then rebuilds it.
            speaker_id = self._store.speaker_id(name)
            if statistics := cache.statistics(speaker_id):
                cache.save_voiceprint(speaker_id, combine(self._engine, list(statistics.values())), statistics)
        return len(fresh)

    def _held(self, name: str) -> list[StoredRecording]:
        try:
            return self._store.recordings(self._store.speaker_id(name)) if self._store.exists() else []
        except NotFoundError:
            return []
