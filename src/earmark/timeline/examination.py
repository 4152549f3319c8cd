"""Analyse a clip, and tell whether it holds several voices."""

from typing import NamedTuple

from earmark.arrays import RATE_HZ
from earmark.audio import Audio, load
from earmark.clip import Clip, analyse
from earmark.engines.base import Engine
from earmark.timeline.several import are_different_voices, has_several_voices


class Examined(NamedTuple):
    clip: Clip  # its quality tells whether it holds several voices
    channels: list[Clip]  # each on its own, where it does and the channels differ
    mix: Audio


def examine(
    engine: Engine, mix: Audio, channels: list[Audio], *, quick: bool = False, expect_speech: bool = False
) -> Examined:
    clip = analyse((mix if mix.rate == RATE_HZ else load(mix, rate=RATE_HZ)).samples, expect_speech=expect_speech)
    apart = [analyse(each.samples) for each in channels]
    several = has_several_voices(clip, engine, quick=quick) or are_different_voices(apart, engine)
    return Examined(clip.with_several_voices(several), apart if several else [], mix)
