import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from toy import demo_audio

from earmark.dsp.filterbank import log_mel, mel_power


def kaldi_log_mel(samples, window):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16_000, samples.tolist())
    bank.input_finished()
    return np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])


@pytest.mark.parametrize(("window", "scale"), [("povey", 1), ("hamming", 32768)], ids=["3D-Speaker", "WeSpeaker"])
def test_equals_kaldi_native_fbank(window, scale):
    speech = demo_audio("ada", 1).samples
    samples = scale * (speech + 0.01 + 1e-3 * np.random.default_rng(0).standard_normal(len(speech))).astype(np.float32)
    np.testing.assert_allclose(log_mel(samples, window=window), kaldi_log_mel(samples, window), atol=5e-3)


@pytest.mark.parametrize(("length", "frames"), [(0, 0), (399, 0), (400, 1), (559, 1), (560, 2), (41_520, 258)])
def test_only_whole_frames_count(length, frames):
    assert mel_power(np.ones(length)).shape == (frames, 80)
