import io
import socket

import numpy as np
import pytest
import soundfile
from media import encode, tone, with_wav_sizes

from earmark.audio import blocks, describe, load
from earmark.errors import AudioError, EarmarkError, LimitError

RATE = 16_000
TONE = tone(2)


def saved(samples=TONE, subtype="PCM_16", form="WAV", rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=form)
    return file.getvalue()


def assert_is_the_tone(source):
    audio = load(source, rate=RATE)
    assert audio.duration_s == pytest.approx(2, abs=0.15)
    middle = audio.samples[RATE // 2 : RATE * 3 // 2]
    assert np.abs(np.fft.rfft(middle)).argmax() == 440
    assert middle.std() == pytest.approx(TONE.std(), rel=0.1)


@pytest.mark.parametrize(
    ("form", "subtype"),
    [
        *[("WAV", s) for s in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW", "GSM610", "IMA_ADPCM")],
        *[(f, "PCM_16") for f in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "CAF", "NIST")],
        ("NIST", "ULAW"),
        ("AU", "ULAW"),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("MP3", "MPEG_LAYER_III"),
    ],
)
def test_sound_files(tmp_path, form, subtype):
    (tmp_path / "a").write_bytes(saved(TONE, subtype, form))
    assert_is_the_tone(tmp_path / "a")
    assert_is_the_tone((tmp_path / "a").read_bytes())
    assert load(tmp_path / "a", start_s=0.5, end_s=1.5).duration_s == 1


@pytest.mark.parametrize(
    ("name", "codec", "extra"),
    [
        ("cover.mp3", "libmp3lame", {"picture": "cover"}),
        ("no-length.mp3", "libmp3lame", {"options": {"write_xing": "0", "id3v2_version": "0"}}),
        ("memo.m4a", "aac", {"to_rate": 44_100}),
        ("lossless.m4a", "alac", {}),
        ("safari.mp4", "aac", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("raw.aac", "aac", {}),
        ("browser.webm", "libopus", {"options": {"live": "1"}}),
        ("flac.oga", "flac", {}),
        ("film.mp4", "aac", {"picture": "video"}),
        ("film.mkv", "libopus", {"picture": "video"}),
        ("film.avi", "pcm_s16le", {"picture": "video"}),
    ],
)
def test_containers(tmp_path, capfd, name, codec, extra):
    path = encode(tmp_path / name, TONE, RATE, codec, **extra)
    capfd.readouterr()
    assert_is_the_tone(path)
    assert_is_the_tone(path.read_bytes())
    assert capfd.readouterr().err == ""


def test_joined_mp3_files_of_two_rates_are_read_to_the_end(tmp_path):
    bare = {"write_xing": "0", "id3v2_version": "0"}
    parts = [
        encode(tmp_path / "a.mp3", TONE, RATE, "libmp3lame", to_rate=r, options=bare).read_bytes()
        for r in (32_000, 48_000)
    ]
    assert load(b"".join(parts)).duration_s == pytest.approx(4, abs=0.25)


@pytest.mark.parametrize(
    "sizes", [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (0x7FFFF024, 0x7FFFF000), (2**31 + 36, 2**31)]
)
def test_streamed_wav_whose_header_has_no_length(sizes):
    np.testing.assert_array_equal(load(with_wav_sizes(saved(), *sizes)).samples, load(saved()).samples)


def test_a_length_guessed_from_a_quiet_opening_is_no_reason_to_refuse(tmp_path):
    samples = np.pad(np.random.default_rng(0).uniform(-0.5, 0.5, 4 * RATE), (8 * RATE, 0)).astype(np.float32)
    path = encode(tmp_path / "a.aac", samples, RATE, "aac")
    assert describe(path).duration_s > 20
    np.testing.assert_array_equal(load(path, max_s=20).samples, load(path).samples)
    with pytest.raises(LimitError):
        load(path, max_s=10)


def test_joined_ogg_files_are_read_to_the_end():
    assert load(saved(TONE, "VORBIS", "OGG") + saved(TONE, "VORBIS", "OGG")).duration_s == pytest.approx(4, abs=0.1)


def flac_claiming(frames):
    flac = bytearray(saved(form="FLAC"))
    flac[21:26] = ((flac[21] & 0xF0) << 32 | frames).to_bytes(5, "big")
    return bytes(flac)


def test_streamed_flac_whose_header_has_no_length():
    assert_is_the_tone(flac_claiming(0))


def test_a_header_that_claims_days_is_refused():
    with pytest.raises(LimitError, match="30 minutes"):
        load(flac_claiming(5 * 86_400 * RATE))
    with pytest.raises(LimitError, match="24 hours"):
        next(blocks(flac_claiming(5 * 86_400 * RATE), rate=RATE))
    with pytest.raises(AudioError, match="cut off"):
        load(with_wav_sizes(saved(), 2 * 10**9 + 36, 2 * 10**9))


@pytest.mark.parametrize("name", ["A.WAV", "a.mp3", "a.raw", "a", "call 10:30.wav", "pipe:0", "голос 声.m4a", "%d.png"])
def test_the_name_plays_no_part(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for content in (saved(), encode(tmp_path / "memo.m4a", TONE, RATE, "aac").read_bytes()):
        (tmp_path / name).write_bytes(content)
        assert_is_the_tone(name)


SHORTEN = b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n".ljust(1024) + b"ajkg\2"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Dear Ada,\nthis is no recording.\n" * 50, "not audio"),
        (saved()[:30], "cut off"),
        (saved()[:44], "no sound"),
        (saved()[:32_044], "cut off after 1 s"),
        (saved(form="AIFF")[:32_100], "cut off after 1 s"),
        (saved(form="FLAC")[:5000], "cut off"),
        (saved(np.array([0, np.nan, 0]), "FLOAT"), "NaN"),
        (saved(np.array([0, np.inf, 0]), "FLOAT"), "infinite"),
        (saved(rate=1), "sample rate of 1 Hz"),
        (SHORTEN, "shorten.*sph2pipe"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_line_with_their_name_and_the_cause(tmp_path, capfd, content, cause):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(AudioError, match=rf"bad\.wav .*{cause}[^\n]*$"):
        load(tmp_path / "bad.wav")
    assert capfd.readouterr().err == ""


def test_the_sound_part_of_a_cut_off_file_can_be_chosen():
    assert load(saved()[:32_044], end_s=1).duration_s == 1


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_cut_off_m4a(tmp_path, options):
    whole = encode(tmp_path / "a.m4a", tone(5), RATE, "aac", options=options).read_bytes()
    with pytest.raises(AudioError, match="cut off"):
        load(whole[: len(whole) // 2])


def test_a_video_with_no_sound(tmp_path):
    with pytest.raises(AudioError, match="no sound track"):
        load(encode(tmp_path / "mute.mp4", None, RATE, None, picture="video"))


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(AudioError, match=r"cannot open .*gone\.wav: No such file"):
        load(tmp_path / "gone.wav")
    with pytest.raises(AudioError, match="cannot open"):
        load(tmp_path)


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(("name", "text"), [("a.m3u8", HLS), ("a.ffconcat", "ffconcat version 1.0\nfile '{}'\n")])
def test_playlists_and_urls_are_never_followed(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "private.mp3", TONE, RATE, "libmp3lame")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        for target in ("private.mp3", url):
            (tmp_path / name).write_text(text.format(target))
            for source in (name, (tmp_path / name).read_bytes(), url, "concat:private.mp3"):
                with pytest.raises(AudioError):
                    load(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("flac", "flac"),
        ("ogg", "libopus"),
        ("mp3", "libmp3lame"),
        ("m4a", "aac"),
        ("webm", "libopus"),
    ],
)
def test_damage_gives_audio_or_an_earmark_error(tmp_path, suffix, codec):
    whole = np.frombuffer(encode(tmp_path / f"a.{suffix}", tone(0.5), RATE, codec).read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(random.choice([60, len(whole)]), size=3)] = random.integers(256, size=3)
        (tmp_path / "damaged").write_bytes(damaged[: random.integers(2 * len(whole))].tobytes())
        for source in (tmp_path / "damaged", (tmp_path / "damaged").read_bytes()):
            try:
                assert np.isfinite(load(source, rate=RATE).samples).all()
            except EarmarkError as error:
                assert "\n" not in str(error)
