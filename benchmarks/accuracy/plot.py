"""Plot identification error against SNR: python -m benchmarks.accuracy.plot PICTURE RESULTS.json...

Each file holds one corpus as {system: {condition: {"id_error": percent}}}; the plot shows their mean.
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

LEVELS = {"clean": "clean", "10": "10 dB", "5": "5 dB", "0": "0 dB", "-5": "−5 dB"}
CHANNELS = {"phone": "telephone\n10 dB", "room": "room\n10 dB"}
COLOURS = {"sherpa-onnx": "#8a8f98", "earmark": "#0b6e8a"}


def plot(picture: Path, results: list[dict]) -> None:
    figure = Figure((7.5, 3.6), layout="constrained")
    noise, channel = figure.subplots(1, 2, sharey=True, width_ratios=(5, 2))
    for at, (system, colour) in enumerate(COLOURS.items()):
        errors = {name: np.mean([each[system][name]["id_error"] for each in results]) for name in LEVELS | CHANNELS}
        noise.plot(list(LEVELS.values()), [errors[name] for name in LEVELS], "o-", color=colour, label=system)
        bars = channel.bar(np.arange(2) + 0.36 * at - 0.18, [errors[name] for name in CHANNELS], 0.34, color=colour)
        channel.bar_label(bars, fmt="%.1f", fontsize=9)
    noise.set(xlabel="Signal-to-noise ratio", ylabel="Identification error, %")
    noise.legend(frameon=False)
    channel.set_xticks([0, 1], CHANNELS.values())
    for axes in (noise, channel):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        axes.set_axisbelow(True)
    figure.savefig(picture, dpi=120)


if __name__ == "__main__":
    plot(Path(sys.argv[1]), [json.loads(Path(name).read_text()) for name in sys.argv[2:]])
