import io
import os
import tracemalloc

import numpy as np
import pytest
import soundfile

import earmark
from earmark import demo
from earmark.audio import Audio, load, write
from earmark.dsp import piecewise
from earmark.enhancement import METHODS, enhance_file
from earmark.errors import InputError


def hiss(shape, seed=0):
    return np.random.default_rng(seed).normal(0, 0.03, shape).astype(np.float32)


def voice(rate):
    samples = load(demo.clips("ada")[0], rate=rate, end_s=2).samples
    return np.pad(samples * (0.06 / samples.std()), rate // 2)


def error_db(clean, estimate):
    return 10 * np.log10(np.square(clean - estimate).mean())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("with_sample", [False, True])
def test_a_voice_comes_out_cleaner(method, with_sample):
    clean = voice(8000)
    noisy = clean + hiss(len(clean))
    noise = Audio(hiss(8000, seed=1), 8000) if with_sample else None
    enhanced = earmark.enhance(Audio(noisy, 8000), method=method, noise=noise)
    assert error_db(clean, enhanced.samples) < error_db(clean, noisy) - 4


@pytest.mark.parametrize("rate", [11025, 16000, 48000])
def test_channels_are_enhanced_apart_at_their_own_rate(rate):
    clean = np.stack([voice(rate), 0 * voice(rate), -voice(rate)], axis=1)
    noisy = clean + hiss(clean.shape) * [1, 0, 1]
    enhanced = earmark.enhance(Audio(noisy, rate))
    assert (enhanced.rate, enhanced.samples.shape) == (rate, clean.shape)
    assert not enhanced.samples[:, 1].any()
    assert error_db(clean, enhanced.samples) < error_db(clean, noisy) - 5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("samples", [hiss(0), hiss(1), hiss(7), hiss(400), np.zeros(3000), np.full(3000, 0.5)])
def test_tiny_and_silent_clips_keep_their_length(method, samples):
    assert len(earmark.enhance(Audio(samples, 8000), method=method).samples) == len(samples)


def test_an_offset_or_leading_silence_does_not_spoil_it():
    clean = np.pad(voice(8000), (40000, 0))
    noisy = clean + np.pad(hiss(len(clean) - 40000), (40000, 0))
    assert error_db(clean, earmark.enhance(Audio(noisy + 0.3, 8000)).samples) < error_db(clean, noisy) - 4


def test_pieces_join_exactly_whatever_the_size_of_the_blocks():
    samples = np.sin(np.arange(45 * 4000) * np.pi / 4)[:, None]
    for count in (1, 37):
        pieces = piecewise.enhance_blocks(np.array_split(samples, count), lambda x, noise, rate: x, rate_hz=4000)
        assert np.allclose(np.concatenate(list(pieces)), samples, atol=1e-9)


def test_a_long_file_follows_a_change_of_noise_in_bounded_memory(tmp_path):
    peaks = []
    for minutes in (2, 8):
        write(tmp_path / "in.wav", Audio(hiss(minutes * 240_000) * np.repeat([0.1, 1], minutes * 120_000), 4000))
        tracemalloc.start()
        enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", method="subtraction", overwrite=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    enhanced = load(tmp_path / "out.wav").samples
    assert len(enhanced) == 8 * 240_000
    assert enhanced[-400_000:].std() < 0.01
    assert peaks[1] < 1.2 * peaks[0]


def test_a_pipe_gives_what_its_bytes_give():
    encoded = io.BytesIO()
    write(encoded, Audio(hiss(2000), 8000))
    read_end, write_end = os.pipe()
    os.write(write_end, encoded.getvalue())
    os.close(write_end)
    with os.fdopen(read_end, "rb") as pipe:
        assert np.array_equal(earmark.enhance(pipe).samples, earmark.enhance(encoded.getvalue()).samples)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "no enhancement method"),
        ({"noise": Audio(hiss(100), 8000)}, "too short"),
        ({"noise": Audio(np.zeros(8000), 8000)}, "silent"),
    ],
)
def test_unusable_options_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        earmark.enhance(Audio(hiss(8000), 8000), **options)


class TestCommand:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        write("in.wav", Audio(hiss((22051, 2)), 22050))
        write("noise.wav", Audio(hiss(44100, seed=1) * 2**0.5, 44100))
        (tmp_path / "link.wav").symlink_to("in.wav")
        (tmp_path / "text.wav").write_text("not audio")

    def test_keeps_length_rate_and_channels(self, cli):
        assert cli("enhance", "in.wav", "out.flac", "--noise", "noise.wav", "--method", "subtraction").exit_code == 0
        samples, rate = soundfile.read("out.flac")
        assert (samples.shape, rate) == ((22051, 2), 22050)
        assert samples.std() < 0.01

    def test_a_float_file_past_full_scale_is_turned_down_and_not_clipped(self, cli):
        soundfile.write("loud.wav", 100 * voice(8000), 8000, "FLOAT")
        assert cli("enhance", "loud.wav", "out.wav").exit_code == 0
        assert np.corrcoef(load("out.wav").samples, voice(8000))[0, 1] > 0.99

    @pytest.mark.parametrize(
        ("source", "target", "message"),
        [
            ("in.wav", "in.wav", "one of the inputs"),
            ("in.wav", "link.wav", "one of the inputs"),
            ("in.wav", "noise.wav", "one of the inputs"),
            ("in.wav", "out.xyz", "choose from"),
            ("text.wav", "out.wav", "text.wav is not audio"),
        ],
    )
    def test_a_refusal_is_one_line_and_changes_no_file(self, cli, tmp_path, source, target, message):
        before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
        result = cli("enhance", source, target, "--noise", "noise.wav")
        assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
        assert message in result.stderr
        assert before == {path: path.read_bytes() for path in tmp_path.glob("*.*")}
