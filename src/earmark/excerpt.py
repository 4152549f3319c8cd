"""A part of a source, and the clip that it gives."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from earmark.arrays import RATE_HZ
from earmark.audio import Audio, Source, load, load_with_channels
from earmark.clip import Clip, analyse
from earmark.corpus import Recording
from earmark.engines.base import Engine
from earmark.results import Result
from earmark.timeline.several import are_different_voices, has_several_voices

AnyResult = TypeVar("AnyResult", bound=Result)


class Examined(NamedTuple):
    clip: Clip  # its quality tells whether it holds several voices
    channels: list[Clip]  # each on its own, where it does and the channels differ
    mix: Audio


@dataclass(frozen=True)
class Excerpt:
    source: Source
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None

    @staticmethod
    def of(source: Source | Recording) -> "Excerpt":
        if isinstance(source, Recording):
            return Excerpt(source.path, source.channel, source.start_s, source.end_s)
        return Excerpt(source)

    def load(self, rate: int | None = None) -> tuple[Audio, list[Audio]]:
        """The mix, and its channels if they differ."""
        return load_with_channels(self.source, channel=self.channel, start_s=self.start_s, end_s=self.end_s, rate=rate)

    def placed(self, result: AnyResult, duration_s: float) -> AnyResult:
        """The result, with the part of the source that it is about."""
        channel, start_s = self.channel if result.channel is None else result.channel, self.start_s or 0.0
        return replace(result, channel=channel, start=start_s, end=start_s + duration_s)

    def examine(self, engine: Engine, *, quick: bool = False, expect_speech: bool = False) -> Examined:
        return examine(engine, *self.load(RATE_HZ), quick=quick, expect_speech=expect_speech)


def examine(
    engine: Engine, mix: Audio, channels: list[Audio], *, quick: bool = False, expect_speech: bool = False
) -> Examined:
    clip = analyse((mix if mix.rate == RATE_HZ else load(mix, rate=RATE_HZ)).samples, expect_speech=expect_speech)
    apart = [analyse(each.samples) for each in channels]
    several = has_several_voices(clip, engine, quick=quick) or are_different_voices(apart, engine)
    return Examined(clip.with_several_voices(several), apart if several else [], mix)
