"""How audio and arrays lie in the store."""

import hashlib
import io

import numpy as np
import safetensors
import safetensors.numpy
import soundfile

from earmark.arrays import Arrays, Floats
from earmark.audio import Audio
from earmark.audio.callbacks import interrupts_deferred
from earmark.audio.stream import BLOCK_FRAMES
from earmark.engines.base import Profile
from earmark.errors import StoreError
from earmark.quality import Quality

_QUALITY = "~quality"
_FLAC_FULL_SCALE = 1 << 23
_HIGH_FLAC_RATES_HZ = (88_200, 96_000, 176_400, 192_000)


def encode_audio(audio: Audio) -> bytes:
    """A file that decodes to exactly these samples: FLAC where they fit in 24 bits, else float WAV."""
    file = io.BytesIO()
    blocks = [audio.samples[start : start + BLOCK_FRAMES] for start in range(0, len(audio.samples), BLOCK_FRAMES)]
    exact = blocks and (audio.rate < 1 << 16 or audio.rate in _HIGH_FLAC_RATES_HZ) and all(map(_fits_24_bits, blocks))
    coding, container = ("PCM_24", "FLAC") if exact else ("FLOAT", "WAV")
    with interrupts_deferred(), soundfile.SoundFile(file, "w", audio.rate, 1, coding, format=container) as sound:
        for block in blocks:
            sound.write((block * _FLAC_FULL_SCALE).astype(np.int32) << 8 if exact else block)
    return file.getvalue()


def _fits_24_bits(samples: Floats) -> bool:
    steps = samples * _FLAC_FULL_SCALE
    return np.array_equal(steps, np.clip(np.rint(steps), -_FLAC_FULL_SCALE, _FLAC_FULL_SCALE - 1))


def audio_suffix(encoded: bytes) -> str:
    return ".flac" if encoded.startswith(b"fLaC") else ".wav"


def audio_digest(audio: Audio) -> bytes:
    """Equal for the same sound, whatever its file's name or container."""
    hashed = hashlib.sha256(b"%d:" % audio.rate)
    hashed.update(np.ascontiguousarray(audio.samples).data)
    return hashed.digest()


def encode_arrays(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def decode_arrays(data: bytes) -> Arrays:
    try:
        return safetensors.numpy.load(data)
    except safetensors.SafetensorError as error:
        raise StoreError("the store holds a damaged voiceprint") from error


def encode_profile(profile: Profile) -> bytes:
    return encode_arrays(profile.arrays | {_QUALITY: np.array(quality_fields(profile.quality))})


def decode_profile(data: bytes) -> Profile:
    arrays = decode_arrays(data)
    quality = Quality(*arrays.pop(_QUALITY).tolist())
    return Profile(arrays, quality)


def quality_fields(quality: Quality) -> tuple[float, ...]:
    return float(quality.speech_s), float(quality.snr_db), float(quality.bandwidth_hz), float(quality.clipping)


def encode_embedding(embedding: Floats) -> bytes:
    """A byte per dimension moves a cosine by about 0.002, which no shortlist notices."""
    return np.rint(127 * embedding).astype(np.int8).tobytes()
