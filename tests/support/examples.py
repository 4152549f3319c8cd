"""The files that examples in the docs speak of, made from the demo voices."""

import shutil

import numpy as np
from media import encode

from earmark.audio import Audio, load, write
from earmark.demo import clips, in_noise

RATE = 16_000
VOICES = ("ada", "ben", "cleo")
SUBTITLES = """1
00:00:00,300 --> 00:00:04,000
I would like to ask about my order.

2
00:00:06,000 --> 00:00:10,000
I am waiting outside the station.
"""


def make_examples(folder):
    speech = {name: [load(clip).samples for clip in clips(name)] for name in VOICES}
    (folder / "recordings").mkdir()
    for name in VOICES:
        for number, samples in enumerate(speech[name][:4], 1):
            write(folder / f"{name}{number}.wav", Audio(samples, RATE))
        write(folder / f"{name}-noisy.wav", in_noise(clips(name)[4], 10))
        shutil.copy(folder / f"{name}-noisy.wav", folder / "recordings")
    enrolment = [(name, f"{name}{number}.wav") for name in VOICES[:2] for number in (1, 2, 3)]
    for name, file in enrolment:
        (folder / "voices" / name).mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / file, folder / "voices" / name)
    (folder / "speakers.csv").write_text("path,speaker\n" + "".join(f"{file},{name}\n" for name, file in enrolment))

    shutil.copy(folder / "ada-noisy.wav", folder / "call.wav")
    encode(folder / "ada2.m4a", speech["ada"][1], RATE, "aac", to_rate=44_100)
    write(folder / "stereo.wav", Audio([speech[name][3][: 4 * RATE] for name in VOICES[:2]], RATE))
    write(folder / "noise.wav", Audio(np.random.default_rng(0).normal(0, 0.05, 5 * RATE), RATE))
    meeting = Audio(np.concatenate([speech[name][number] for number in (3, 4) for name in VOICES]), RATE)
    write(folder / "meeting.wav", meeting)
    write(folder / "meeting.mp3", meeting)
    (folder / "meeting.srt").write_text(SUBTITLES)
    return folder
