import numpy as np
import pytest

from earmark.engines.subband import frontend


def flat(levels_db):
    return np.outer(10 ** (np.array(levels_db) / 20), np.ones(129))


def test_the_layouts_are_table_4s():
    spectra = frontend.spectra_of(np.random.default_rng(0).normal(size=16_000), pre_emphasis=0.97)
    layouts = (frontend.FULL_BAND, *frontend.MULTIBAND)
    assert [each.channels for each in layouts] == [33, 32, 33, 32, 32]
    assert [each.cepstra(spectra).shape for each in layouts] == [(99, size) for size in (18, 18, 18, 16, 20)]


def test_noise_is_what_stays_near_the_first_ten_frames():
    noise = frontend.noise_frames(flat([0] * 10 + [4, 6, 20, -3] + [2] * 10), margin_db=5)
    assert np.flatnonzero(~noise).tolist() == [11, 12]


def test_a_clip_that_opens_with_speech_is_not_all_noise():
    assert frontend.noise_frames(flat([30] * 20 + [0] * 10), margin_db=5).tolist() == [False] * 20 + [True] * 10


def test_digital_silence_and_gain_change_nothing():
    samples = np.random.default_rng(1).normal(size=8000) * np.hanning(8000) ** 0.25
    plain = frontend.spectra_of(samples, pre_emphasis=0.97)
    padded = frontend.spectra_of(np.pad(samples, (16_000, 0)) / 1000, pre_emphasis=0.97)
    assert len(padded) <= len(plain) + 3
    np.testing.assert_allclose(padded[-40:], plain[-40:], atol=0.01)


def test_frame_snrs_are_equations_22_and_23():
    spectra = np.random.default_rng(2).gamma(2, size=(30, 129)) * np.linspace(0.01, 9, 30)[:, None]
    noise = spectra[:10].sum(axis=0) / 10
    expected = [
        10 * np.log10(sum(max(x - 1.1 * n, 0.001 * n) ** 2 for x, n in zip(frame, noise, strict=True)) / sum(noise**2))
        for frame in spectra
    ]
    np.testing.assert_allclose(frontend.frame_snrs_db(spectra, np.arange(30) < 10), expected)


@pytest.mark.parametrize(("snrs_db", "kept"), [([29, 31, 40, 50, 30], [1, 2, 3, 4]), ([5, 1, 9, 2, 3], [0, 2])])
def test_dropping_is_at_30_db_but_keeps_the_best_frames(snrs_db, kept):
    assert np.flatnonzero(frontend.kept_frames(np.array(snrs_db), least_share=0.25)).tolist() == kept
