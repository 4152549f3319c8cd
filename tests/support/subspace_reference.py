"""Wang et al.'s enhancement, transcribed one band and one frame at a time. The benchmark times it too."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.dsp import wavelets


def covariance(vectors):
    """Of the vectors read forwards and backwards."""
    forwards = vectors.T @ vectors / len(vectors)
    return (forwards + forwards[::-1, ::-1]) / 2


def filter_frames(signal, noise, gamma, *, order, hop, span, whiten):
    """`gamma` gives the attenuation factor, in noise variances, for a frame's prior SNR."""
    r_n = covariance(sliding_window_view(noise, order))
    variance = np.trace(r_n) / order
    colourer = np.linalg.cholesky(r_n if whiten else variance * np.eye(order))
    whitener = np.linalg.inv(colourer)

    padded = np.concatenate([np.zeros(order - 1), signal, np.zeros(hop + order)])
    starts = range(0, len(signal) + order - 1, hop)
    offsets = np.arange(hop)[:, None] + np.arange(order)
    frames = [padded[start + offsets] for start in starts]
    covariances = np.array([covariance(y) for y in frames])
    weights = np.hanning(span + 2)[1:-1]
    enhanced = np.zeros_like(padded)
    for t, (start, y) in enumerate(zip(starts, frames, strict=True)):
        neighbours = np.clip(np.arange(span) + t - span // 2, 0, len(frames) - 1)
        r_y = np.average(covariances[neighbours], axis=0, weights=weights)
        snr = max(np.trace(r_y) - np.trace(r_n), 0) / np.trace(r_n)
        lambda_y, u = np.linalg.eigh(whitener @ r_y @ whitener.T)  # (3), with a noise variance of one
        u_1, lambda_x = u[:, lambda_y > 1], lambda_y[lambda_y > 1] - 1  # (2)
        g_1 = np.diag(lambda_x / (lambda_x + gamma(snr)))  # (12), (16), (17)
        h = colourer @ u_1 @ g_1 @ u_1.T @ whitener  # (11), (15)
        x = y @ h.T  # (4)
        for i in range(order):
            enhanced[start + i : start + i + hop] += x[:, i] / order
    return enhanced[order - 1 :][: len(signal)]


def perceptual(samples, noise, rate_hz, settings):
    def gamma(ratio):
        bels = np.log10(max(ratio, 1e-20))
        snr = {"ratio": ratio, "bel": bels, "db": 10 * bels}[settings.snr_unit]
        return settings.kappa * np.exp(-snr) / (1 + np.exp(-snr))  # (18)

    bands = wavelets.perceptual_bands(rate_hz)
    noisy, noises = (wavelets.decompose(x, bands, wavelet=settings.wavelet) for x in (samples, noise))
    enhanced = {
        band: filter_frames(
            noisy[band],
            noises[band],
            gamma,
            order=settings.order,
            hop=round(settings.hop_s * 2 * band.width_hz(rate_hz)),
            span=settings.span,
            whiten=settings.whiten,
        )
        for band in bands
    }
    return wavelets.reconstruct(enhanced, wavelet=settings.wavelet, length=len(samples))
