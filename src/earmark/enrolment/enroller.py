"""From offered recordings to a speaker in the store: measure, refuse what is doubtful, save in one transaction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import PurePath

from earmark.arrays import Arrays
from earmark.audio import Excerpt, Source, name_of
from earmark.calibration import Calibration
from earmark.corpus import Recording
from earmark.engines.base import Profile
from earmark.enrolment import screening
from earmark.errors import EarmarkError, EnrolmentError, InputError, LimitError, Refusal, StoreError, error_of
from earmark.gallery import Gallery
from earmark.gallery.scoring import features_and_statistics
from earmark.gallery.stored import ANALYSED_S, StoredVoiceprints
from earmark.plumbing.parallel import checkpoint, ordered_map
from earmark.results import Enrolment, Progress
from earmark.store import NewRecording, StoredRecording
from earmark.store.encoding import audio_digest, encode_audio
from earmark.store.names import MAX_NAME_LENGTH, canonical, printable
from earmark.timeline.examination import examine

RECORDINGS_PER_COMMIT = 32  # bounds the audio that a bulk enrolment holds in memory


@dataclass(frozen=True)
class _Measured:
    origin: str
    recording: NewRecording
    statistics: Profile
    features: Arrays


_Outcome = _Measured | Refusal | None  # None: the speaker has this recording already


class Enroller:
    """`everyone` gives the store's gallery. Without a calibration, no clip is refused for whose voice it is."""

    def __init__(
        self,
        voiceprints: StoredVoiceprints,
        everyone: Callable[[], Gallery],
        calibration: Calibration | None,
        progress: Progress,
        *,
        force: bool,
    ) -> None:
        self._voiceprints, self._everyone = voiceprints, everyone
        self._store, self._engine = voiceprints.store, voiceprints.engine
        self._calibration = calibration
        self._progress = progress
        self._force = force

    def all_or_nothing(self, name: str, excerpts: Sequence[Excerpt]) -> Enrolment:
        """The error tells of every refusal, so that whoever forces the enrolment knows all that they force."""
        name = canonical(name)
        if not excerpts:
            raise InputError(f"no recordings were given for {name!r}")
        outcomes = self._screen(name, list(self._measure_all({name: excerpts})))
        if refused := [each for each in outcomes if isinstance(each, Refusal)]:
            raise error_of(refused)
        return self._save(name, outcomes)

    def each(self, speakers: Mapping[str, Sequence[Source | Recording]]) -> Iterator[Enrolment]:
        """Keeps the good recordings and reports the others. A speaker is on the disk when they are yielded."""
        excerpts: dict[str, list[Excerpt]] = {}
        for name, sources in speakers.items():
            if isinstance(sources, str | bytes):
                raise InputError(f"give the recordings of {name!r} as a list")
            excerpts.setdefault(canonical(name), []).extend(
                each.excerpt if isinstance(each, Recording) else Excerpt(each) for each in sources
            )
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
            audio, channels = excerpt.load()
            digest = audio_digest(audio)
            if self._store.exists() and self._store.holds(name, digest):
                return None
            if not len(audio.samples):
                raise EnrolmentError(f"{origin} holds no samples")
        except StoreError:
            raise
        except EarmarkError as error:
            return Refusal(origin, error)
        analysed, channels = audio.thinned(ANALYSED_S), [each.thinned(ANALYSED_S) for each in channels]
        clip = examine(self._engine, analysed, channels).clip
        if not self._force and (cause := screening.unfit(clip, has_channels=bool(channels))):
            return _forceable(origin, f"{origin} {cause}")
        file = "" if origin == name_of(audio) else printable(PurePath(origin).name)[-MAX_NAME_LENGTH:]
        quality = replace(clip.quality, speech_s=clip.quality.speech_s * (audio.duration_s / analysed.duration_s))
        recording = NewRecording(file, digest, audio.duration_s, quality, encode_audio(audio))
        features, statistics = features_and_statistics(self._engine, clip)
        return _Measured(origin, recording, Profile(statistics, clip.quality), features)

    def _screen(self, name: str, outcomes: Sequence[_Outcome]) -> list[_Outcome]:
        screened = list(outcomes)
        measured = {index: each for index, each in enumerate(outcomes) if isinstance(each, _Measured)}
        if measured and not self._force:
            for (index, each), cause in zip(measured.items(), self._causes(name, [*measured.values()]), strict=True):
                screened[index] = _forceable(each.origin, cause) if cause else each
        return screened

    def _causes(self, name: str, measured: Sequence[_Measured]) -> list[str | None]:
        """Why each recording does not belong under this name, if it does not."""
        held = self._held(name)
        namesakes = self._store.namesakes(name) if not held and self._store.exists() else []
        offers = [screening.Offer(each.features, each.statistics) for each in measured]
        unlike, sounds_like = self._unlike(name, held, offers), self._rivals(name, offers)
        causes: list[str | None] = []
        for each, is_unlike, rival in zip(measured, unlike, sounds_like, strict=True):
            if self._store.exists() and (owner := self._store.owner(each.recording.digest)) not in (None, name):
                causes.append(f"{each.origin} is enrolled already, as {owner!r}: use that name")
            elif is_unlike:
                whose = f", and sounds like {rival!r}" if rival else ""
                causes.append(
                    f"{each.origin} is clearly not the voice in the other recordings of {name!r}{whose}: leave it out"
                )
            else:
                causes.append(rival and f"{each.origin} sounds like {rival!r}, who is enrolled: use that name")
        if namesakes:
            spelling = f"the name {name!r} reads like {namesakes[0]!r}, who is enrolled: use that name"
            return [f"{cause}; and {spelling}" if cause else spelling for cause in causes]
        return causes

    def _unlike(self, name: str, held: Sequence[StoredRecording], offers: Sequence[screening.Offer]) -> list[bool]:
        if self._calibration is None:
            return [False] * len(offers)
        spoke = any(each.quality.has_speech for each in held)
        if spoke and (known := self._voiceprints.gallery_of(name, self._calibration)).names:
            return screening.unlike_the_enrolled(known, offers).tolist()
        return screening.unlike_the_rest(self._engine, self._calibration, offers).tolist()

    def _rivals(self, name: str, offers: Sequence[screening.Offer]) -> Sequence[str | None]:
        if self._calibration:
            with suppress(LimitError):  # this engine cannot score so many speakers
                return screening.rivals(self._everyone(), name, offers)
        return [None] * len(offers)

    def _save(self, name: str, outcomes: Sequence[_Outcome]) -> Enrolment:
        measured = [each for each in outcomes if isinstance(each, _Measured)]
        refused = tuple(each for each in outcomes if isinstance(each, Refusal))
        checkpoint()
        added = self._commit(name, measured) if measured else 0
        held = self._held(name)
        speech_s = sum(each.quality.speech_s for each in held)
        return Enrolment(name, added, len(outcomes) - len(refused) - added, refused, len(held), speech_s)

    def _commit(self, name: str, measured: Sequence[_Measured]) -> int:
        with self._store.writing(create=True):
            ids = self._store.add(name, [each.recording for each in measured])
            fresh = {number: each.statistics for number, each in zip(ids, measured, strict=True) if number is not None}
            self._voiceprints.save(fresh, self._store.speaker_id(name))
        return len(fresh)

    def _held(self, name: str) -> list[StoredRecording]:
        speaker_id = self._store.find(name) if self._store.exists() else None
        return self._store.recordings(speaker_id) if speaker_id else []


def _forceable(origin: str, cause: str) -> Refusal:
    return Refusal(origin, EnrolmentError(f"{cause}, or force the enrolment"))
