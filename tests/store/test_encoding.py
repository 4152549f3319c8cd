import numpy as np
import pytest

from earmark.arrays import unit
from earmark.audio import Audio, load
from earmark.engines.base import Profile
from earmark.quality import Quality
from earmark.store.encoding import audio_suffix, decode_profile, encode_audio, encode_embedding, encode_profile

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("rate", [4000, 11_025, 44_100, 96_000, 100_001, 768_000])
@pytest.mark.parametrize(
    "samples",
    [
        np.r_[RNG.integers(-(2**15), 2**15, 999), -(2**15), 2**15 - 1].astype(np.int16),
        np.r_[RNG.integers(-(2**23), 2**23, 999), -(2**23), 2**23 - 1].astype(np.int32) << 8,
        RNG.normal(0, 1e-9, 1000),
        RNG.normal(0, 3, 1000),
        np.array([1.0, -1.0, 0.0]),
    ],
    ids=["16-bit", "24-bit", "faint", "past full scale", "at full scale"],
)
def test_audio_comes_back_sample_for_sample(samples, rate):
    audio = Audio(samples, rate)
    back = load(encode_audio(audio))
    assert back.rate == rate
    np.testing.assert_array_equal(back.samples, audio.samples)


def test_16_bit_audio_takes_less_room_than_its_wav():
    tone = (8000 * np.sin(np.arange(16_000) / 9)).astype(np.int16)
    encoded = encode_audio(Audio(tone, 16_000))
    assert audio_suffix(encoded) == ".flac"
    assert len(encoded) < tone.nbytes / 2


def test_arrays_keep_their_values_shapes_and_types():
    arrays = {
        "transposed": RNG.normal(size=(3, 4)).T,
        "scalar": np.float32(2),
        "empty": np.zeros((0, 5), np.float16),
        "mask": np.array([True, False]),
    }
    back = decode_profile(encode_profile(Profile(arrays, Quality(1.5, -3.0, 3400.0, 0.25))))
    assert back.quality == Quality(1.5, -3.0, 3400.0, 0.25)
    assert back.arrays.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(back.arrays[name], array, strict=True)


def test_a_embedding_in_bytes_keeps_its_cosines():
    embeddings = unit(RNG.normal(size=(200, 192)))
    coarse = np.array([np.frombuffer(encode_embedding(each), np.int8) for each in embeddings]) / 127
    assert np.abs((coarse - embeddings) @ embeddings[0]).max() < 0.01
