"""Faults in a file's framing, past which libsndfile would lose sound or time without a word."""

import os
import re
from typing import IO, Literal

_OGG_PAGE, _OGG_HEADER_BYTES = b"OggS\0", 27
_OPUS_SLACK_TICKS = 4800  # 0.1 s
# By a file's first bytes: where its first chunk starts, and the size and byte order of a chunk's length.
_LAYOUTS: dict[bytes, tuple[int, int, Literal["little", "big"]]] = {
    b"RIFF": (12, 4, "little"),
    b"RF64": (12, 4, "little"),
    b"RIFX": (12, 4, "big"),
    b"FORM": (12, 4, "big"),
    b"caff": (8, 8, "big"),
}
_SOUND_CHUNKS = (b"data", b"SSND")
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_NEGLIGIBLE_BYTES = 4096
_MOST_CHUNKS = 1000


def is_broken_ogg(file: IO[bytes], head: bytes) -> bool:
    """Whether pages are missing, Opus pauses, or several streams follow one another, as in a recorded broadcast."""
    start, expected, granule, packet_ticks = 0, None, 0, 0.0
    while True:
        file.seek(start)
        page = file.read(_OGG_HEADER_BYTES + 255)
        if len(page) < _OGG_HEADER_BYTES:
            return False
        serial, number = page[14:18], int.from_bytes(page[18:22], "little")
        if not page.startswith(_OGG_PAGE) or expected not in (None, (serial, number)):
            return bool(start)
        lengths = page[_OGG_HEADER_BYTES:][: page[26]]
        packets, ticks = len(lengths) - lengths.count(255), int.from_bytes(page[6:14], "little", signed=True) - granule
        if packets and ticks > 0 and b"OpusHead" in head:  # whose packets are mostly of one length
            packet_ticks, granule = packet_ticks or ticks / packets, granule + ticks
            if abs(ticks - packets * packet_ticks) > _OPUS_SLACK_TICKS:
                return True
        start, expected = start + _OGG_HEADER_BYTES + len(lengths) + sum(lengths), (serial, number + 1)


def has_uncounted_sound(file: IO[bytes], head: bytes) -> bool:
    """Whether a file of chunks goes on after its sound, as when a recorder died before it updated the header."""
    if (layout := _LAYOUTS.get(head[:4])) is None:
        return False
    start, length_bytes, order = layout
    size_bytes, name = file.seek(0, os.SEEK_END), b""
    for _ in range(_MOST_CHUNKS):
        if size_bytes - start < _NEGLIGIBLE_BYTES:
            break
        file.seek(start)
        header, follows_sound = file.read(5 + length_bytes), name in _SOUND_CHUNKS
        if start % 2 and not header[0]:  # most formats pad a chunk to an even size, but not all programs do
            start, header = start + 1, header[1:]
        name, length = header[:4], int.from_bytes(header[4:][:length_bytes], order)
        if follows_sound:
            is_chunk = _CHUNK_NAME.fullmatch(name) and name != head[:4] and length < size_bytes - start
            return not (is_chunk or header.startswith(_TAGS))
        if name in _SOUND_CHUNKS and head.startswith(b"RF64"):
            length = int.from_bytes(head[28:36], order)
        if name in _SOUND_CHUNKS and length <= 8:  # written to a pipe: it states no length at all
            break
        start += 4 + length_bytes + length
    return False
