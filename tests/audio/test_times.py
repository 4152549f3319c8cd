"""Times are the player's, and all the sound is heard."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from media import tone, with_wav_sizes

from earmark.audio import describe, load, load_with_channels
from earmark.errors import AudioError

RATE = 16_000


def muxed(container, *tracks, codec="aac", languages=()):
    """A silent picture from time 0, and for each track a second of tone at each of its times."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        picture = output.add_stream("mpeg4", 1, width=32, height=32)
        streams = [output.add_stream(codec, RATE, layout="mono") for _ in tracks]
        for stream, language in zip(streams, languages, strict=False):
            stream.metadata["language"] = language
        packets = [each for _ in range(2) for each in picture.encode(av.VideoFrame(32, 32, "yuv420p"))]
        for number, (stream, starts_s) in enumerate(zip(streams, tracks, strict=True)):
            for start_s in starts_s:
                for at, samples in enumerate(np.split(tone(1.024, frequency_hz=300 + 200 * number), 16)):
                    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
                    frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), start_s * RATE + 1024 * at
                    packets += stream.encode(frame)
            packets += stream.encode(None)
        output.mux([*packets, *picture.encode(None)])
    return file.getvalue()


def loud_seconds(audio):
    """Those whose middle holds sound."""
    middles = (
        audio.samples[start + RATE // 4 :][: RATE // 2] for start in range(0, len(audio.samples) - RATE // 2, RATE)
    )
    return [second for second, samples in enumerate(middles) if samples.std() > 0.1]


@pytest.mark.parametrize("container", ["matroska", "mp4", "mpegts"])
def test_a_late_start_and_a_pause_keep_their_time(container):
    file = muxed(container, [5, 9])
    assert loud_seconds(load(file)) == [5, 9]
    assert loud_seconds(load(file, start_s=8)) == [1]


def test_a_pause_in_ogg_opus_keeps_its_time():
    file = io.BytesIO()
    with av.open(file, "w", format="ogg") as output:
        stream = output.add_stream("libopus", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(4)[None], "flt", "mono")
        frame.sample_rate = RATE
        for number, packet in enumerate([*stream.encode(frame), *stream.encode(None)]):
            packet.pts = packet.dts = 320 * number + 5 * RATE * (number >= 100)
            packet.time_base = Fraction(1, RATE)
            output.mux(packet)
    assert load(file).duration_s == pytest.approx(9, abs=0.1)


def test_a_new_clock_in_a_broadcast_is_no_pause():
    assert load(muxed("mpegts", [0, 500])).duration_s == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("container", ["matroska", "mp4"])
def test_each_track_is_a_channel(container):
    file = muxed(container, [0], [20])
    assert describe(file).channels == 2
    assert [loud_seconds(load(file, channel=each)) for each in (0, 1, None)] == [[0], [20], [0, 20]]


@pytest.mark.parametrize(("first", "heard"), [("eng", [0]), ("und", [0, 2])])
def test_a_dub_is_not_mixed_in(first, heard):
    assert loud_seconds(load(muxed("matroska", [0], [2], languages=(first, "fra")))) == heard


def test_amr_with_silence_frames_keeps_its_length():
    speech, description, nothing = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    assert load(b"#!AMR\n" + (description + nothing * 49 + speech * 50) * 3).duration_s == pytest.approx(6, abs=0.05)


def encoded(form, subtype, seconds=20):
    samples = np.random.default_rng(0).normal(0, 0.02, seconds * RATE)
    samples[-2 * RATE : -RATE] += tone()
    soundfile.write(file := io.BytesIO(), samples, RATE, subtype, format=form)
    return file.getvalue()


@pytest.mark.parametrize("subtype", ["OPUS", "VORBIS"])
def test_a_lost_stretch_of_ogg_shifts_nothing(subtype):
    data = encoded("OGG", subtype)
    third = len(data) // 3
    assert loud_seconds(load(data[:third] + bytes(third) + data[2 * third :], rate=RATE)) == [18]


def test_a_wav_header_that_understates_the_sound_is_not_believed_but_tags_are_no_sound():
    data = encoded("WAV", "PCM_16")
    assert loud_seconds(load(with_wav_sizes(data, 32_036, 32_000))) == [18]
    for tag in (b"id3 " + (50_000).to_bytes(4, "little") + bytes(50_000), b"ID3\3" + bytes(50_000)):
        assert load(data + tag).duration_s == 20


def test_aiff_from_a_pipe_states_no_length():
    data = encoded("AIFF", "PCM_16")
    at = data.index(b"SSND") + 4
    assert load(data[:at] + bytes(4) + data[at + 4 :]).duration_s == 20


def test_other_headers_that_understate_the_sound_are_reported():
    aiff, flac = encoded("AIFF", "PCM_16"), bytearray(encoded("FLAC", "PCM_16"))
    flac[22:26] = RATE.to_bytes(4)
    others = (encoded(form, "PCM_16") for form in ("AU", "CAF", "RF64"))
    for data in (bytes(flac), *(each + each[-99_000:] for each in (aiff, *others))):
        with pytest.raises(AudioError, match="more sound than its header"):
            load(data)


@pytest.mark.parametrize(
    ("right", "apart"), [(tone(), 0), (-0.3 * tone(), 0), (0 * tone(), 0), (tone(1, RATE, 700), 2)]
)
def test_channels_come_apart_only_if_they_differ(right, apart):
    soundfile.write(file := io.BytesIO(), np.stack([tone(), right], axis=1), RATE, format="WAV")
    assert len(load_with_channels(file)[1]) == apart
