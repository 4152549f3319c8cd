"""However one clip is saved, the decision stays: its speaker is named, and a stranger is not."""

import io

import numpy as np
import pytest
import soundfile
import soxr
from media import encode, with_wav_sizes

from earmark import Audio, Recognizer
from earmark.audio import load
from earmark.demo import clips

RATE = 16_000


def wav(samples, rate=RATE, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, RATE, rate), rate, subtype, format="WAV")
    return file.getvalue()


def muxed(name, codec, **extra):
    return lambda samples, folder: encode(folder / name, samples, RATE, codec, **extra)


FORMS = {
    **{f"{hz} Hz": lambda x, _, hz=hz: wav(x, hz) for hz in (8000, 11_025, 22_050, 44_100, 48_000, 96_000)},
    **{kind: lambda x, _, kind=kind: wav(x, RATE, kind) for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")},
    **{kind: lambda x, _, kind=kind: wav(x, 8000, kind) for kind in ("ULAW", "ALAW")},
    "MP3 with cover art": muxed("a.mp3", "libmp3lame", picture="cover", to_rate=44_100),
    "M4A": muxed("a.m4a", "aac", to_rate=44_100),
    "WebM with no duration": muxed("a.webm", "libopus", options={"live": "1"}, to_rate=48_000),
    "video": muxed("a.mp4", "aac", picture="video", to_rate=48_000),
    "streamed WAV": lambda x, _: with_wav_sizes(wav(x), 2**32 - 1, 2**32 - 1),
    "wrong extension and odd name": muxed("голос 10:30.MP3", "pcm_s16le", container="wav"),
    "one silent channel": lambda x, _: wav(np.stack([0 * x, x], axis=1)),
    "L = -R": lambda x, _: wav(np.stack([x, -x], axis=1)),
    "40 dB quieter": lambda x, _: wav(x / 100),
    "DC offset": lambda x, _: wav(x / 2 + 0.3),
    "clipped": lambda x, _: wav(np.clip(4 * x, -1, 1)),
    "after digital silence": lambda x, _: wav(np.pad(x, (10 * RATE, 0))),
    "(N, 2) int16": lambda x, _: Audio((np.stack([x, x], axis=1) * 2**15).astype(np.int16), RATE),
    "(2, N) float64": lambda x, _: Audio(np.stack([x, x]).astype(np.float64), RATE),
}


@pytest.fixture(scope="module", params=["gmm", "neural"])
def voices(request, tmp_path_factory):
    model = request.getfixturevalue("model") if request.param == "neural" else None
    with Recognizer(tmp_path_factory.mktemp("ordinary") / "voices.db", engine=request.param, model=model) as voices:
        for name in ("ada", "ben"):
            voices.enroll(name, *clips(name)[:3])
        yield voices


@pytest.mark.parametrize("form", FORMS)
def test_the_decision_stays(voices, tmp_path, form):
    results = [voices.identify(FORMS[form](load(clips(name)[4]).samples, tmp_path)) for name in ("ada", "cleo")]
    assert [(result.decision, result.speaker) for result in results] == [("match", "ada"), ("unknown", None)]


@pytest.mark.parametrize("length", [0, 7, 400, RATE // 5])
def test_a_scrap_of_speech_is_no_speech(voices, length):
    assert voices.identify(Audio(load(clips("ada")[4]).samples[RATE:][:length], RATE)).decision == "no_speech"
