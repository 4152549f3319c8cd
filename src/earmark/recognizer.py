"""The library's front door: a store of voices and an engine, behind a few verbs."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self, overload

import numpy as np

from earmark.arrays import RATE_HZ
from earmark.audio import Excerpt, Source, name_of
from earmark.audio.overwriting import check_output
from earmark.audio.sources import rereadable
from earmark.audio.writing import Target
from earmark.calibration import DEFAULT_FALSE_ACCEPT, Calibration
from earmark.corpus import Recording
from earmark.engines import registry
from earmark.engines.base import EMBEDDING, EmbeddingEngine, Engine, capabilities_of, require_embeddings
from earmark.enrolment import learning
from earmark.enrolment.enroller import Enroller
from earmark.errors import AudioError, EarmarkError, InputError, StoreError
from earmark.gallery import DEFAULT_TOP, Gallery, checked_rate, compare_clips, measure
from earmark.gallery.stored import StoredVoiceprints
from earmark.network.hub import named_model
from earmark.plumbing.parallel import ordered_map
from earmark.results import Embedding, Enrolment, Progress, Result, Speaker, Verification, no_progress
from earmark.store import Store, StoredRecording
from earmark.store.calibrations import OwnCalibration, outdated_notice
from earmark.store.export import export_recordings
from earmark.store.names import canonical
from earmark.timeline import Diarization, Stream, Turn, cut, segments, stretches_of, turns_of
from earmark.timeline.clustering import Count
from earmark.timeline.examination import examine
from earmark.timeline.segmenters import Segmenter, best_segmenter
from earmark.training.from_store import calibrate_from_store

PathLike = str | os.PathLike[str]

_KEPT_GALLERIES = 64
_BYSTANDERS = 20  # other speakers who show `verify` how alike the store's voices are

logger = logging.getLogger(__name__)


class Recognizer:
    """Enrols and recognises voices. Threads may share one, and other processes' changes show at once.

    `db` defaults to EARMARK_DB, else the user's data folder; only enrolment creates it. `false_accept` is the share
    of strangers' clips that may get a name. `progress` is told of enrolment and of rebuilt voiceprints.
    """

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        engine: str | Engine = "auto",
        model: PathLike | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        progress: Progress | None = None,
    ) -> None:
        if isinstance(engine, str):
            registry.check_name(engine)
        self.store = Store(db)
        self.false_accept = checked_rate(false_accept)
        self._engine, self.model = engine, model
        self._chosen, self.chooses_engine = engine, engine == "auto"
        self._progress = progress or no_progress
        self._lock = threading.RLock()
        self._galleries: dict[frozenset[str] | None, Gallery] = {}  # by whom they are among
        self._generation: int | None = None  # of the store, as they show it
        self._fitted: Calibration | None = None
        self._warned = False

    def __reduce__(self) -> tuple[Callable[..., Recognizer], tuple[Path]]:
        """A pickle holds the settings alone, so each process opens the store and loads the engine for itself."""
        model = named_model(self.model)
        settings = partial(
            Recognizer, engine=self._chosen, model=model and model.absolute(), false_accept=self.false_accept
        )
        return settings, (self.store.path,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    def engine(self) -> Engine:
        """Loaded on first use, so that managing speakers needs no model."""
        if isinstance(self._engine, str):
            with self._lock:
                if isinstance(self._engine, str):
                    self._engine = registry.create(self._engine, self.model)
        return self._engine

    @cached_property
    def segmenter(self) -> Segmenter:
        """Loaded on first use. Whoever chose a built-in engine is spared the download."""
        return best_segmenter(download=self._chosen in ("auto", "neural"))

    @property
    def own_calibration(self) -> OwnCalibration:
        return OwnCalibration(self.store, self.engine)

    def enroll(
        self,
        name: str,
        *sources: Source,
        force: bool = False,
        channel: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> Enrolment:
        """Add recordings to a speaker: all or, on an error, none. `force` takes doubtful clips and names too."""
        excerpts = [Excerpt(source, channel, start_s, end_s) for source in sources]
        return self._enroller(force).all_or_nothing(name, excerpts)

    def enroll_many(
        self,
        speakers: Mapping[str, Sequence[Source | Recording]],
        *,
        force: bool = False,
        on_saved: Callable[[Enrolment], None] = lambda enrolment: None,
    ) -> list[Enrolment]:
        """Enrol on all cores. A bad recording goes to `refused` and stops nothing. `on_saved` gets each speaker."""
        enrolments = []
        for enrolment in self._enroller(force).each(speakers):
            on_saved(enrolment)
            enrolments.append(enrolment)
        return enrolments

    def identify(
        self,
        source: Source,
        *,
        top: int = DEFAULT_TOP,
        channel: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        false_accept: float | None = None,
        among: Iterable[str] | None = None,
        learn: bool = False,
    ) -> Result:
        """Who is this? A stranger is `unknown`, and so is anyone who is not `among` those given.

        With `learn`, a clip that matches beyond doubt and adds something new is kept, and joins the voiceprint.
        """
        excerpt = Excerpt(source, channel, start_s, end_s)
        return self._identify(self._stored_gallery(among), excerpt, top, self._rate(false_accept), learn)

    @overload
    def identify_many(
        self,
        sources: Iterable[Source],
        *,
        top: int = ...,
        channel: int | None = ...,
        start_s: float | None = ...,
        end_s: float | None = ...,
        among: Iterable[str] | None = ...,
        learn: bool = ...,
        return_errors: Literal[False] = ...,
    ) -> Iterator[Result]: ...

    @overload
    def identify_many(
        self,
        sources: Iterable[Source],
        *,
        top: int = ...,
        channel: int | None = ...,
        start_s: float | None = ...,
        end_s: float | None = ...,
        among: Iterable[str] | None = ...,
        learn: bool = ...,
        return_errors: Literal[True],
    ) -> Iterator[Result | EarmarkError]: ...

    def identify_many(
        self,
        sources: Iterable[Source],
        *,
        top: int = DEFAULT_TOP,
        channel: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        among: Iterable[str] | None = None,
        learn: bool = False,
        return_errors: bool = False,
    ) -> Iterator[Result | EarmarkError]:
        """`identify` on all cores, lazily and in order. With `return_errors`, a bad source yields its error."""
        if isinstance(sources, str | bytes):
            raise InputError("identify_many takes a list of sources; identify takes one")
        gallery = self._stored_gallery(among)

        def identify(source: Source) -> Result | EarmarkError:
            try:
                return self._identify(gallery, Excerpt(source, channel, start_s, end_s), top, self.false_accept, learn)
            except EarmarkError as error:
                if return_errors:
                    return error
                raise

        return ordered_map(identify, sources)

    def verify(
        self,
        name: str,
        source: Source,
        *,
        channel: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        false_accept: float | None = None,
    ) -> Verification:
        """Is this the person named? Where the channels hold different voices, each is tried on its own."""
        gallery, rate = self.gallery_for(name), self._rate(false_accept)
        audio = Excerpt(source, channel, start_s, end_s).load(RATE_HZ)
        clip, channels, mix = examine(self.engine, *audio, expect_speech=True)
        if channels:
            result = gallery.verify_channels(canonical(name), channels, false_accept=rate)
        else:
            result = gallery.verify(canonical(name), clip, false_accept=rate)
        return result.placed(channel, start_s, mix.duration_s)

    def embed(
        self, source: Source, *, channel: int | None = None, start_s: float | None = None, end_s: float | None = None
    ) -> Embedding:
        """The vector that stands for a clip's voice. It needs no store. A clip without speech has none."""
        audio = Excerpt(source, channel, start_s, end_s).load(RATE_HZ)
        clip = examine(self.engine, *audio, quick=True, expect_speech=True).clip
        if not clip.quality.has_speech:
            raise AudioError(f"{name_of(source)} holds no speech, so it has no embedding")
        require_embeddings(self.engine, features := self.engine.features(clip))
        return Embedding(features[EMBEDDING].astype(np.float32), self.engine.key, clip.quality)

    def compare(self, first: Source, second: Source, *, false_accept: float | None = None) -> Verification:
        """Are these one voice? It needs no store, and the order does not matter."""
        return _compare(self.engine, (first, second), self._calibration(), self._rate(false_accept))

    def timeline(
        self,
        source: Source,
        *,
        channel: int | None = None,
        by_channel: bool = False,
        speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        progress: Progress | None = None,
    ) -> list[Turn]:
        """Who spoke when. It needs no store: the recording's Nth voice, if it is not enrolled, is unknown-N."""
        self.gallery()  # a faulty store shows before the slow work
        return self.turns(
            self.diarize(
                source,
                channel=channel,
                by_channel=by_channel,
                speakers=speakers,
                min_speakers=min_speakers,
                max_speakers=max_speakers,
                progress=progress,
            )
        )

    def diarize(
        self,
        source: Source,
        *,
        channel: int | None = None,
        by_channel: bool = False,
        speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        progress: Progress | None = None,
    ) -> Diarization:
        """The slow part of `timeline`, which does not depend on who is enrolled."""
        count, report = Count.of(speakers, min_speakers, max_speakers), progress or self._progress
        found = segments(
            source,
            self.engine,
            segmenter=self.segmenter,
            channel=channel,
            by_channel=by_channel,
            count=count,
            progress=lambda done_s, total_s: report("Listening", round(done_s), round(total_s)),
        )
        return Diarization(found, count)

    def turns(self, diarization: Diarization) -> list[Turn]:
        """The rest of `timeline`, with the names of those who are enrolled now."""
        return turns_of(diarization, self.gallery(), false_accept=self.false_accept)

    def cut(self, source: Source, speaker: str, target: Target, *, replace: bool = False) -> float:
        """Write what one label of the recording's timeline says alone, and return its length in seconds."""
        with rereadable(source) as opened:
            if isinstance(target, str | os.PathLike):
                check_output(target, [source], over_audio=replace)
            return cut([(opened, stretches_of(self.timeline(opened), speaker))], target, replace=replace)

    def stream(self, rate: int, *, among: Iterable[str] | None = None) -> Stream:
        """Live identification of mono samples at `rate` hertz."""
        names = among if among is None or isinstance(among, str) else list(among)
        gallery = self.gallery if names is None else partial(self._stored_gallery, names)
        gallery()  # a faulty model or store shows now, and the first update does not wait for it
        return Stream(gallery, rate, false_accept=self.false_accept)

    def speakers(self) -> list[Speaker]:
        return self.store.speakers()

    def recordings(self, name: str) -> list[StoredRecording]:
        return self.store.recordings(self.store.speaker_id(name))

    def rename(self, name: str, new_name: str, *, force: bool = False) -> None:
        """`force` takes a name that differs from another speaker's only in case or spaces."""
        self.store.rename(name, new_name, force=force)

    def merge(self, name: str, into: str) -> None:
        """For one person who is enrolled twice: `into` gets the recordings of `name`, which is then free."""
        self.store.merge(name, into)

    def drop(self, name: str, recording_id: int, *, keep_speaker: bool = False) -> None:
        """Erase one recording from the file. A speaker goes with their last one, which `keep_speaker` refuses."""
        self._galleries = {}
        self.store.drop(name, recording_id, keep_speaker=keep_speaker)

    def unlearn(self, name: str) -> int:
        """Erase all that was learnt of a speaker from use, and return the number of clips."""
        self._galleries = {}
        return self.store.unlearn(name)

    def forget(self, name: str) -> None:
        """Erase a speaker from the file: name, audio and everything derived from it."""
        self._galleries = {}
        self.store.forget(name)

    def export(self, name: str, folder: PathLike) -> list[Path]:
        """Write a speaker's recordings to a folder, sample for sample as they were enrolled."""
        return export_recordings(self.recordings(name), Path(folder))

    def save_calibration(self, calibration: Calibration | None) -> None:
        """From now on, use this calibration with this store and engine. None returns to the shipped one."""
        self._fitted = None
        if calibration is None:
            self.own_calibration.remove()
        else:
            self.own_calibration.save(calibration)

    def gallery(self) -> Gallery:
        """Everyone who is enrolled now; nobody if there is no store."""
        if not self.store.exists():
            return Gallery(self.engine, (), ())
        return self._stored_gallery()

    def gallery_for(self, name: str) -> Gallery:
        """A gallery that scores this speaker: them alone, unless the engine weighs speakers against each other."""
        self.store.speaker_id(name)
        if capabilities_of(self.engine).compares_pairs:
            return self._stored_gallery()
        return self._voiceprints().gallery_of(name, self._calibration(), bystanders=_BYSTANDERS)

    def gallery_like(
        self, *sources: Source, channel: int | None = None, start_s: float | None = None, end_s: float | None = None
    ) -> Gallery:
        """A gallery of the one voice in these samples, who is not enrolled by this."""
        clips = [examine(self.engine, *Excerpt(each, channel, start_s, end_s).load(RATE_HZ)).clip for each in sources]
        if not any(clip.quality.has_speech for clip in clips):
            raise InputError("the sample holds no speech")
        if any(clip.quality.several_voices for clip in clips):
            logger.warning("the sample seems to hold several voices: choose a channel or a part of it")
        statistics = {"": [measure(self.engine, clip) for clip in clips]}
        return Gallery.from_statistics(self.engine, statistics, calibration=self._calibration())

    def _stored_gallery(self, among: Iterable[str] | None = None) -> Gallery:
        names = None if among is None else frozenset([among] if isinstance(among, str) else among)
        if names is not None and not names:
            raise InputError("among needs at least one name")
        with self._lock:
            generation = self.store.generation()
            if generation != self._generation or len(self._galleries) >= _KEPT_GALLERIES:
                self._galleries, self._generation = {}, generation
            galleries = self._galleries
            if names not in galleries:
                # Nobody to name needs no calibration.
                voiceprints, calibration = (
                    self._voiceprints(),
                    self._calibration() if self.store.speaker_count() else None,
                )
                galleries[names] = (
                    voiceprints.gallery_among(sorted(names), calibration) if names else voiceprints.gallery(calibration)
                )
            return galleries[names]

    def _identify(self, gallery: Gallery, excerpt: Excerpt, top: int, false_accept: float, learn: bool) -> Result:
        if learn and not isinstance(self.engine, EmbeddingEngine):
            raise InputError(f"the {self.engine.name} engine cannot learn from use: neural and gmm can")
        clip, _, mix = examine(self.engine, *excerpt.load(RATE_HZ), quick=True, expect_speech=True)
        result = gallery.identify(clip, top=top, false_accept=false_accept)
        result = result.placed(excerpt.channel, excerpt.start_s, mix.duration_s)
        if learn and result.speaker:
            try:
                learnt = learning.learn(self._voiceprints(), self.gallery(), result.speaker, mix, clip)
                return replace(result, learnt=learnt)
            except StoreError as error:  # the answer stands
                logger.warning("a clip was not learnt: %s", error)
        return result

    def _rate(self, false_accept: float | None) -> float:
        return self.false_accept if false_accept is None else checked_rate(false_accept)

    def _voiceprints(self) -> StoredVoiceprints:
        return StoredVoiceprints(self.store, self.engine, self._progress)

    def _enroller(self, force: bool) -> Enroller:
        return Enroller(self._voiceprints(), self.gallery, self._known_calibration(), self._progress, force=force)

    def _known_calibration(self) -> Calibration | None:
        own = self.own_calibration.load()
        if own is None and not self._warned and self.own_calibration.state() == "outdated":
            self._warned = True
            logger.warning("%s", outdated_notice(self.engine))
        return own or self.engine.calibration or self._fitted

    def _calibration(self) -> Calibration:
        if calibration := self._known_calibration():
            return calibration
        with self._lock:
            if self._fitted is None:
                self._fitted = calibrate_from_store(self.store, self.engine, self._progress)
                with suppress(StoreError):  # a read-only store is calibrated anew by each process
                    self.own_calibration.save(self._fitted)
            return self._fitted


def compare(
    first: Source,
    second: Source,
    *,
    engine: str = "auto",
    model: PathLike | None = None,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
) -> Verification:
    """Are these one voice? No store is touched, and the order does not matter."""
    rate = checked_rate(false_accept)
    return _compare(registry.create(engine, model), (first, second), None, rate)


def _compare(engine: Engine, sources: Sequence[Source], calibration: Calibration | None, rate: float) -> Verification:
    first, second = (examine(engine, *Excerpt(each).load(RATE_HZ)).clip for each in sources)
    return compare_clips(engine, first, second, calibration=calibration, false_accept=rate)
