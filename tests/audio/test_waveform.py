import dataclasses

import numpy as np
import pytest
from media import tone

from earmark.audio import Audio, load
from earmark.errors import AudioError

TONE = tone()


@pytest.mark.parametrize(
    "array",
    [
        TONE,
        TONE.astype(np.float64),
        TONE[:, None],
        TONE[None],
        np.stack([TONE, TONE]),
        np.stack([TONE, TONE], axis=1),
        np.stack([TONE, -TONE]),
        (TONE * 2**15).astype(np.int16),
        (TONE * 2**15).astype(">i2"),
        (TONE * 2**31).astype(np.int32),
        np.round(TONE * 2**7 + 2**7).astype(np.uint8),
        (TONE * 2**15).astype(np.int16).tolist(),
    ],
)
def test_every_shape_and_type_gives_the_same_samples(array):
    audio = load(Audio(array, 16_000))
    assert audio.samples.dtype == np.float32
    assert audio.duration_s == 1
    np.testing.assert_allclose(audio.samples, TONE, atol=1 / 255)


def test_audio_is_immutable_and_leaves_the_callers_array_alone():
    array = TONE.copy()
    audio = Audio(array, 16_000.0)
    array[:] = 0
    np.testing.assert_array_equal(audio.samples, TONE)
    with pytest.raises(ValueError, match="read-only"):
        audio.samples[0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        audio.rate = 8000


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        ([0.0, np.nan], 16_000, "NaN"),
        ([0.0, -np.inf], 16_000, "infinite"),
        ([1e300], 16_000, "large"),
        (np.zeros((2, 2, 9)), 16_000, "shaped"),
        (np.zeros((100, 100)), 16_000, "100 channels"),
        (["a"], 16_000, "integers or floats"),
        (TONE, 16, "sample rate of 16"),
        (TONE, float("nan"), "sample rate"),
        (16_000, TONE, "sample rate must be a number"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(array, rate, cause):
    with pytest.raises(AudioError, match=cause):
        Audio(array, rate)


@pytest.mark.parametrize("length", [0, 1, 7])
def test_tiny_arrays_load(length):
    assert len(load(Audio(np.zeros(length), 8000), rate=16_000).samples) == 2 * length


def test_an_array_without_a_rate_says_what_to_pass():
    with pytest.raises(AudioError, match=r"Audio\(samples, rate\)"):
        load(TONE)
