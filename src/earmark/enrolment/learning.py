"""Let a clip that matches beyond doubt, and adds something new, join a speaker's voiceprint."""

import time
from collections.abc import Sequence

from earmark.arrays import Floats
from earmark.audio import Audio
from earmark.clip import Clip
from earmark.engines.base import EMBEDDING, Engine, Profile
from earmark.errors import NotFoundError
from earmark.gallery import Gallery, measure
from earmark.gallery.occasions import OCCASION_S, Held
from earmark.gallery.stored import StoredVoiceprints
from earmark.results import Result
from earmark.store import NewRecording
from earmark.store.encoding import audio_digest, encode_audio
from earmark.timeline.several import has_several_voices

MOST_LEARNT = 20  # of one speaker; the oldest goes
MOST_PER_OCCASION = 2
LONGEST_S = 15  # a longer clip may hold someone else too, and more than should be kept
STRICT_FALSE_ACCEPT = 5e-4
_LEAD_LLR = 3.0  # over anyone else who is enrolled
_LEAST_SPEECH_S, _LEAST_SNR_DB, _MOST_CLIPPING = 0.6, 3.0, 0.01
_ALREADY_HELD = 0.8  # the cosine to a recording that is held


def is_beyond_doubt(gallery: Gallery, result: Result) -> bool:
    quality, llrs = result.quality, [each.llr for each in result.candidates]
    is_clear = (
        quality.speech_s >= _LEAST_SPEECH_S and quality.snr_db >= _LEAST_SNR_DB and quality.clipping <= _MOST_CLIPPING
    )
    if not (result.speaker and is_clear) or quality.several_voices or llrs[0] - max(llrs[1:], default=0) < _LEAD_LLR:
        return False
    column = gallery.names.index(result.speaker)
    return bool(llrs[0] > gallery.thresholds(column, [quality], false_accept=STRICT_FALSE_ACCEPT)[0])


def is_new(engine: Engine, embedding: Floats, held: Sequence[Held], now_s: float) -> bool:
    if sum(each.is_learnt and now_s - each.added_s < OCCASION_S for each in held) >= MOST_PER_OCCASION:
        return False
    return all(engine.voiceprint([each.statistics.arrays])[EMBEDDING] @ embedding < _ALREADY_HELD for each in held)


def learn(voiceprints: StoredVoiceprints, everyone: Gallery, name: str, audio: Audio, clip: Clip) -> bool:
    """Whether the clip was kept. It is judged against everyone, also where it was identified among a few."""
    store, engine = voiceprints.store, voiceprints.engine
    if audio.duration_s > LONGEST_S:
        return False
    features = engine.features(clip)
    result = everyone.identify_pooled([Profile(features, clip.quality)])
    if result.speaker != name or not is_beyond_doubt(everyone, result) or has_several_voices(clip, engine):
        return False
    embedding, digest = features[EMBEDDING], audio_digest(audio)
    try:
        speaker_id = store.speaker_id(name)
    except NotFoundError:  # forgotten meanwhile
        return False
    if store.owner(digest) or not is_new(engine, embedding, list(voiceprints.held(speaker_id).values()), time.time()):
        return False
    statistics = measure(engine, clip)
    with store.writing():
        held = voiceprints.held(speaker_id)
        if store.find(name) != speaker_id or not is_new(engine, embedding, list(held.values()), time.time()):
            return False
        [number] = store.add(
            name, [NewRecording("", digest, audio.duration_s, clip.quality, encode_audio(audio))], learnt=True
        )
        is_over = store.keep_latest_learnt(speaker_id, MOST_LEARNT)
        voiceprints.save({number: statistics} if number else {}, speaker_id)
    if is_over:
        store.scrub_deleted()
    return bool(number)
