"""Write audio as other programs do, for tests to read."""

import av
import numpy as np
import soxr

from earmark.dsp.codecs import AAC


def tone(seconds=1.0, rate=16_000, frequency_hz=440.0):
    return (0.5 * np.sin(2 * np.pi * frequency_hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def encode(path, samples, rate, codec, *, container=None, picture=None, options=None, to_rate=None):
    """Mux mono `samples` (None for no sound track), with a "cover" or "video" picture if asked."""
    to_rate = to_rate or rate
    with path.open("wb") as file, av.open(file, "w", format=container, options=options) as output:
        coder = dict(AAC.options) if codec == "aac" else {}
        sound = None if samples is None else output.add_stream(codec, to_rate, layout="mono", options=coder)
        if picture:
            _add_picture(output, cover=picture == "cover")
        if sound:
            frame = av.AudioFrame.from_ndarray(soxr.resample(samples, rate, to_rate)[None], "flt", "mono")
            frame.sample_rate, frame.pts = to_rate, 0
            output.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def _add_picture(output, *, cover):
    stream = output.add_stream("mjpeg" if cover else "mpeg4", 10)
    stream.cctx.width = stream.cctx.height = 32
    stream.cctx.pix_fmt = "yuvj420p" if cover else "yuv420p"
    if cover:
        stream.disposition = av.stream.Disposition.attached_pic.value
    for _ in range(1 if cover else 10):
        output.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")))
    output.mux(stream.encode(None))


def with_wav_sizes(wav, riff_bytes, data_bytes):
    """A WAV file's bytes, with other sizes in its header."""
    at = wav.index(b"data") + 4
    return wav[:4] + riff_bytes.to_bytes(4, "little") + wav[8:at] + data_bytes.to_bytes(4, "little") + wav[at + 4 :]
