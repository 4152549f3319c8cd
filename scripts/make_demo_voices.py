# /// script
# requires-python = ">=3.14"
# dependencies = ["huggingface-hub", "piper-tts", "soundfile", "soxr"]
# ///
"""Synthesise the demo's clips with three Piper voices: `uv run scripts/make_demo_voices.py`.

Piper samples its prosody at random, so every run gives slightly different files.
"""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

CLIPS = Path(__file__).parents[1] / "src" / "earmark" / "demo" / "clips"
RATE_HZ = 16_000
PAUSE_S = 0.25
VOICES = {
    "ada": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "ben": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cleo": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}
# No sentence is said twice, so that nothing can be recognised by its words.
SENTENCES = {
    "ada": [
        "Fresh bread and a little cheese would be quite enough for the journey north.",
        "The library shuts early in August, so you should bring those books back soon.",
        "She painted the front door yellow, which gave the whole street something to talk about.",
        "Good evening, I would like to ask about the order that I placed last week.",
        "After the storm we found a small wooden boat lying in the middle of the field.",
    ],
    "ben": [
        "My brother fixed the kitchen clock on Thursday, but it still runs five minutes slow.",
        "Take the second road on your left, and follow the river until you reach the bridge.",
        "Nobody expected such a huge crowd to show up for a village game of chess.",
        "I am waiting outside the station, next to the man who sells oranges and flowers.",
        "The parcel was too heavy to carry, so we pushed it along the path in a wheelbarrow.",
    ],
    "cleo": [
        "The ferry leaves at half past seven, unless the fog is too thick to see the harbour wall.",
        "Please put the blue jug back on the shelf, just above the box of old photographs.",
        "We measured the garden twice, and both times the answer was thirty four yards.",
        "Could you call me back tomorrow morning, before the meeting with the new neighbours?",
        "A cold wind came over the hill, and the children ran home for their winter coats.",
    ],
}


def main() -> None:
    for name, file in VOICES.items():
        model, config = (hf_hub_download("rhasspy/piper-voices", file + suffix) for suffix in ("", ".json"))
        voice = PiperVoice.load(model, config)
        (CLIPS / name).mkdir(parents=True, exist_ok=True)
        for number, sentence in enumerate(SENTENCES[name], 1):
            speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
            samples = np.pad(soxr.resample(0.7 * speech, voice.config.sample_rate, RATE_HZ), int(PAUSE_S * RATE_HZ))
            path = CLIPS / name / f"{number}.opus"
            with soundfile.SoundFile(path, "w", RATE_HZ, 1, "OPUS", format="OGG", compression_level=0.9) as sound:
                sound.comment = f"Synthetic speech, made with the Piper voice {Path(file).stem}"
                sound.write(samples)


if __name__ == "__main__":
    main()
