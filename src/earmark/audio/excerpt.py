"""A part of a source."""

from dataclasses import dataclass

from earmark.audio.reading import load_with_channels
from earmark.audio.sources import Source
from earmark.audio.waveform import Audio


@dataclass(frozen=True)
class Excerpt:
    source: Source
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None

    def load(self, rate: int | None = None) -> tuple[Audio, list[Audio]]:
        """The mix, and its channels if they differ."""
        return load_with_channels(self.source, channel=self.channel, start_s=self.start_s, end_s=self.end_s, rate=rate)
