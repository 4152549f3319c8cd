"""Identification error against SNR, as the mean of the corpora."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy.corpora import CLEAN, ROOM, TELEPHONE, Corpus, Setting
from benchmarks.accuracy.errors import mean_rates
from benchmarks.accuracy.systems import System

LEVELS = {CLEAN: "clean", Setting(10): "10 dB", Setting(5): "5 dB", Setting(0): "0 dB", Setting(-5): "−5 dB"}
CHANNELS = {TELEPHONE: "telephone\n10 dB", ROOM: "room\n10 dB"}


def plot(picture: Path, corpora: Sequence[Corpus], peer: System, ours: System) -> None:
    figure = Figure((7.5, 3.6), layout="constrained")
    noise, channel = figure.subplots(1, 2, sharey=True, width_ratios=(5, 2))
    for at, (system, label, colour) in enumerate([(peer, peer.name, "#8a8f98"), (ours, "earmark", "#0b6e8a")]):
        errors = {setting: mean_rates(corpora, system, [setting])[0] for setting in LEVELS | CHANNELS}
        noise.plot(list(LEVELS.values()), [errors[each] for each in LEVELS], "o-", color=colour, label=label)
        bars = channel.bar(np.arange(2) + 0.36 * at - 0.18, [errors[each] for each in CHANNELS], 0.34, color=colour)
        channel.bar_label(bars, fmt="%.1f", fontsize=9)
    noise.set(xlabel="Signal-to-noise ratio", ylabel="Identification error, %")
    noise.legend(frameon=False)
    channel.set_xticks([0, 1], CHANNELS.values())
    for axes in (noise, channel):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        axes.set_axisbelow(True)
    figure.savefig(picture, dpi=120)
