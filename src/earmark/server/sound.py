"""Routes about the sound itself, which need no store: enhancing it, adding noise to it, and measuring it."""

import io
from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, File, Form, Response, UploadFile

from earmark import enhancement
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import MAX_RECORDING_S, Audio, Excerpt, Source, blocks, write
from earmark.dsp import synthesis
from earmark.dsp.filterbank import mel_power
from earmark.dsp.mixing import add_noise
from earmark.errors import AudioError
from earmark.results import quality_dict
from earmark.server import schemas
from earmark.server.service import Current
from earmark.server.uploads import Channel, OptionalFile, Upload, clip_of, file_of, limit_for, parties_of
from earmark.server.work import CurrentWork
from earmark.timeline.examination import examine

PICTURE_COLUMNS = 1200
PEAK = 0.95
NOISE_LOOP_SAMPLES = 30 * RATE_HZ

NoiseKind = Literal["rumble", "hiss", "hum", "music"]
_NOISES: dict[NoiseKind, Callable[[np.random.Generator, int], Floats]] = {
    "rumble": lambda rng, length: synthesis.convolve(
        rng.standard_normal(length), synthesis.colouring(rng, spread_db=0, tilt_db=-45)
    ),
    "hiss": lambda rng, length: rng.standard_normal(length),
    "hum": lambda rng, length: synthesis.tone(rng, length, pitch_hz=100),
    "music": synthesis.tune,
}
WAV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"audio/wav": {}}}}}

router = APIRouter(tags=["Sound"])


@router.post("/enhance", **WAV)
async def enhance(
    service: Current,
    job: CurrentWork,
    audio: Upload,
    method: Annotated[enhancement.Method, Form()] = "perceptual",
    noise: Annotated[OptionalFile, File(description="The noise alone. Default: the clip's pauses.")] = None,
) -> Response:
    """The clip with less noise, at its own length, rate and channels."""

    def work() -> Response:
        file, sample = file_of(audio), None if noise is None else file_of(noise)
        max_s = limit_for(file, service.limits.clip_s)
        return wav_response(enhancement.enhance(file, method=method, noise=sample, max_s=max_s))

    return await job.run(work)


@router.post("/mix", **WAV)
async def mix(
    service: Current,
    job: CurrentWork,
    audio: Upload,
    snr_db: Annotated[float, Form(ge=-30, le=60, description="By P.56 active level in the telephone band.")],
    kind: Annotated[NoiseKind, Form(description="A synthetic noise.")] = "rumble",
    noise: Annotated[OptionalFile, File(description="Your own noise, in place of a synthetic one.")] = None,
) -> Response:
    """The clip with noise added, in mono at 16 kHz."""

    def work() -> Response:
        speech = _some_samples(audio, service.limits.clip_s)
        if noise is None:
            added = _NOISES[kind](np.random.default_rng(0), min(len(speech), NOISE_LOOP_SAMPLES))
        else:
            added = _some_samples(noise, service.limits.clip_s)
        return wav_response(Audio(add_noise(speech, added, snr_db, rate_hz=RATE_HZ, seed=0), RATE_HZ))

    return await job.run(work)


@router.post("/quality", response_model=schemas.Quality)
async def quality(service: Current, job: CurrentWork, audio: Upload, channel: Channel = None) -> dict[str, Any]:
    """How much speech a clip holds and how good it is, as enrolment would measure it."""
    examined = await job.run(
        lambda: examine(
            service.voices.engine, *Excerpt(parties_of(audio, service.limits.clip_s, channel)).load(RATE_HZ)
        )
    )
    return quality_dict(examined.clip.quality)


@router.post("/spectrogram", response_model=schemas.Spectrogram)
async def spectrogram(service: Current, job: CurrentWork, audio: Upload) -> dict[str, Any]:
    """A clip's mel spectrogram, at a size for drawing."""

    def work() -> dict[str, Any]:
        samples = _some_samples(audio, service.limits.clip_s)
        levels_db = 10 * np.log10(_column_peaks(mel_power(samples)) + 1e-10)
        return {"duration_s": len(samples) / RATE_HZ, "levels_db": np.rint(levels_db).astype(int).tolist()}

    return await job.run(work)


@router.post("/waveform", response_model=schemas.Waveform)
async def waveform(service: Current, job: CurrentWork, audio: Upload) -> dict[str, Any]:
    """A recording's outline, at a size for drawing. A browser would have to hold hours of samples to make one."""

    def work() -> dict[str, Any]:
        file = file_of(audio)
        return outline_of(file, PICTURE_COLUMNS, limit_for(file, service.limits.recording_s))

    return await job.run(work)


def outline_of(source: Source, columns: int, max_s: float = MAX_RECORDING_S) -> dict[str, Any]:
    step, peaks, rest, count = RATE_HZ // 100, [], np.zeros(0, np.float32), 0
    for block in blocks(source, rate=RATE_HZ, max_s=max_s):
        count += len(block)
        whole, rest = np.split(np.append(rest, np.abs(block)), [(len(rest) + len(block)) // step * step])
        peaks.append(whole.reshape(-1, step).max(axis=1))
    outline = _column_peaks(np.concatenate([*peaks, [rest.max(initial=0)]]), columns)
    return {"duration_s": count / RATE_HZ, "peaks": np.round(outline / (outline.max() or 1), 3).tolist()}


def _some_samples(upload: UploadFile, max_s: float) -> Floats:
    clip = clip_of(upload, max_s)
    if clip.duration_s < 0.1:
        raise AudioError("a clip or a noise needs at least 0.1 s of sound")
    return clip.samples


def _column_peaks(rows: Floats, columns: int = PICTURE_COLUMNS) -> Floats:
    starts = np.linspace(0, len(rows), min(len(rows), columns), endpoint=False).astype(int)
    return np.maximum.reduceat(rows, starts)


def wav_response(audio: Audio) -> Response:
    """Turned down if it would clip."""
    file, peak = io.BytesIO(), np.abs(audio.samples).max(initial=0)
    write(file, Audio(audio.samples * (PEAK / peak), audio.rate) if peak > 1 else audio)
    return Response(file.getvalue(), media_type="audio/wav")
