"""What a real codec does to speech: encode it, and decode it again."""

import io
from functools import cache
from typing import NamedTuple

import av
import numpy as np
import soundfile
import soxr

from earmark.arrays import RATE_HZ, Floats

_PEAK = 0.5
_TAIL_S = 0.25  # of silence, which pushes the last samples through the codec's delay


class Codec(NamedTuple):
    name: str  # FFmpeg's encoder or, without a bit rate, libsndfile's subtype of WAV
    rate_hz: int
    bits_per_s: int | None = None
    options: tuple[tuple[str, str], ...] = ()  # of FFmpeg's encoder


MP3 = Codec("libmp3lame", 16_000, 24_000)  # FFmpeg's default for such audio
# In FFmpeg 9.1 the other coders can loop for ever around digital silence, and noise substitution can abort the process.
AAC = Codec("aac", 16_000, 20_000, (("aac_coder", "fast"), ("aac_pns", "0")))
OPUS = Codec("libopus", 16_000, 12_000)
GSM = Codec("GSM610", 8000)
MU_LAW = Codec("ULAW", 8000)
G723 = Codec("g723_1", 8000, 6300)  # stands in for AMR, a relative for which PyAV has no encoder


def transcode(samples: Floats, codec: Codec) -> Floats:
    """Mono samples at RATE_HZ after the codec. Length, timing and level are kept."""
    gain = _PEAK / max(float(np.abs(samples).max(initial=0)), 1e-20)
    return _round_trip(samples * gain, codec)[_delay_samples(codec) :][: len(samples)] / np.float32(gain)


def _round_trip(samples: Floats, codec: Codec) -> Floats:
    padded = np.pad(samples.astype(np.float32), (0, int(_TAIL_S * RATE_HZ)))
    sent = soxr.resample(padded, RATE_HZ, codec.rate_hz)
    received, rate_hz = _with_ffmpeg(sent, codec) if codec.bits_per_s else _with_libsndfile(sent, codec)
    return soxr.resample(received, rate_hz, RATE_HZ)


def _with_libsndfile(samples: Floats, codec: Codec) -> tuple[Floats, int]:
    file = io.BytesIO()
    soundfile.write(file, samples, codec.rate_hz, codec.name, format="WAV")
    return soundfile.read(io.BytesIO(file.getvalue()), len(samples), dtype="float32")


def _with_ffmpeg(samples: Floats, codec: Codec) -> tuple[Floats, int]:
    encoder = av.AudioCodecContext.create(codec.name, "w")
    decoder = av.AudioCodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(encoder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, encoder.bit_rate = codec.rate_hz, "mono", codec.bits_per_s or 0
    encoder.options = dict(codec.options)
    encoder.format = next(iter(encoder.codec.audio_formats or ()))
    frame = av.AudioFrame.from_ndarray(np.asarray(samples[None], np.float32), format="flt", layout="mono")
    frame.sample_rate = codec.rate_hz
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder.sample_rate, decoder.layout, decoder.extradata = codec.rate_hz, "mono", encoder.extradata
    to_floats = av.AudioResampler("flt", "mono")
    frames = [each for packet in packets for frame in decoder.decode(packet) for each in to_floats.resample(frame)]
    return np.concatenate([each.to_ndarray()[0] for each in frames]), frames[0].sample_rate


@cache
def _delay_samples(codec: Codec) -> int:
    """Measured on a sweep, as codecs do not all state theirs."""
    times_s = np.arange(RATE_HZ // 2) / RATE_HZ
    sweep = _PEAK * np.sin(2 * np.pi * (200 + 1500 * times_s) * times_s)
    return int(np.correlate(_round_trip(sweep, codec), sweep).argmax())
