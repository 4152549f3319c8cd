"""One way in for every kind of audio: paths, bytes, file objects and arrays."""

from earmark.audio.excerpt import Excerpt
from earmark.audio.finding import find_audio
from earmark.audio.limits import MAX_CLIP_S, MAX_RECORDING_S
from earmark.audio.reading import Description, blocks, channel_blocks, channel_count, describe, load, load_with_channels
from earmark.audio.sources import Source, name_of
from earmark.audio.waveform import Audio
from earmark.audio.writing import write, write_blocks

__all__ = [
    "MAX_CLIP_S",
    "MAX_RECORDING_S",
    "Audio",
    "Description",
    "Excerpt",
    "Source",
    "blocks",
    "channel_blocks",
    "channel_count",
    "describe",
    "find_audio",
    "load",
    "load_with_channels",
    "name_of",
    "write",
    "write_blocks",
]
