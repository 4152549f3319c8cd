import io
import os
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from media import encode, tone

from earmark.audio import Audio, blocks, channel_blocks, channel_count, describe, load
from earmark.errors import AudioError, InputError, LimitError

RATE = 16_000
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (20 * RATE, 2)).astype(np.float32)
LEFT, RIGHT = NOISE.T


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "stereo.wav"
    soundfile.write(path, NOISE, RATE, "FLOAT")
    return path


def test_every_kind_of_source_gives_the_same_audio(stereo):
    with stereo.open("rb") as file, stereo.open("rb", buffering=0) as raw:
        for source in [stereo, str(stereo), stereo.read_bytes(), file, file, raw, raw, Audio(NOISE, RATE)]:
            np.testing.assert_array_equal(load(source, channel=1).samples, RIGHT)


def test_a_pipe_is_read():
    wav = io.BytesIO()
    soundfile.write(wav, LEFT[:800], RATE, "FLOAT", format="WAV")
    reader, writer = os.pipe()
    os.write(writer, wav.getvalue())
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        np.testing.assert_array_equal(load(pipe).samples, LEFT[:800])


def test_the_header_is_described(stereo):
    described = describe(stereo)
    assert (described.rate, described.channels, described.duration_s) == (RATE, 2, 20)
    assert channel_count(stereo) == 2
    np.testing.assert_array_equal(np.concatenate(list(channel_blocks(stereo))), NOISE)


@pytest.mark.parametrize("container", ["wav", "flac", "matroska", "array"])
def test_a_time_range_is_exact_to_the_sample(tmp_path, container):
    if container == "array":
        source = Audio(LEFT, RATE)
    else:
        source = encode(tmp_path / "a", LEFT, RATE, "flac" if container == "flac" else "pcm_s16le", container=container)
    whole = load(source).samples
    for start, stop in np.sort(np.random.default_rng(1).integers(len(LEFT), size=(4, 2))):
        np.testing.assert_array_equal(load(source, start_s=start / RATE, end_s=stop / RATE).samples, whole[start:stop])
    assert load(source, start_s=19, end_s=500).duration_s == 1
    with pytest.raises(InputError, match="ends before 21 s"):
        load(source, start_s=21)


@pytest.mark.parametrize(
    "choice",
    [{"channel": 2}, {"channel": -1}, {"start_s": -1}, {"start_s": 2, "end_s": 1}, {"end_s": 0}, {"end_s": np.nan}],
)
def test_impossible_choices_are_refused(stereo, choice):
    with pytest.raises(InputError, match=r"stereo\.wav"):
        load(stereo, **choice)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_blocks_equal_load_and_one_shot_resampling(stereo, rate):
    whole = load(stereo, rate=rate).samples
    np.testing.assert_array_equal(np.concatenate(list(blocks(stereo, rate=rate))), whole)
    np.testing.assert_allclose(whole, soxr.resample(NOISE.mean(axis=1), RATE, rate), atol=1e-5)


LATE = np.concatenate([np.zeros(10 * RATE, np.float32), LEFT])


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ([LEFT, -LEFT], LEFT),
        ([LATE, -LATE], LATE),
        ([LEFT / 2, -LEFT], 0.75 * LEFT),
        ([LEFT + 0.4, 0.4 - LEFT], LEFT),
        ([0 * LEFT, LEFT], LEFT / 2),
        ([0 * LEFT, LEFT, -LEFT], LEFT * 2 / 3),
        ([LEFT, RIGHT], (LEFT + RIGHT) / 2),
    ],
    ids=["inverted", "after silence", "unequal", "offset", "one silent", "three", "two parties"],
)
def test_channels_never_cancel(channels, expected):
    audio = Audio(np.stack(channels), RATE)
    np.testing.assert_allclose(load(audio).samples, expected, atol=1e-6)
    np.testing.assert_allclose(np.concatenate(list(blocks(audio, rate=RATE))), expected, atol=1e-6)


def test_blocks_hold_little_of_a_long_file(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(600 * RATE, np.int16), RATE)
    tracemalloc.start()
    total = sum(map(len, blocks(tmp_path / "long.wav", rate=8000)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == 600 * 8000
    assert peak_bytes < 4e6


def test_long_audio_is_pointed_to_timeline(stereo, tmp_path):
    no_length = encode(tmp_path / "live.webm", tone(3), RATE, "libopus", options={"live": "1"})
    assert describe(no_length).duration_s is None
    for source in (stereo, no_length):
        with pytest.raises(LimitError, match=r"limit of 2 s.*timeline"):
            load(source, max_s=2)
        assert load(source, start_s=1, end_s=2.5, max_s=2).duration_s == 1.5


def test_a_file_open_as_text_is_explained(stereo):
    with stereo.open() as file, pytest.raises(AudioError, match="'rb'"):
        load(file)
