"""Faults in a file's framing, past which libsndfile would lose sound or time without a word."""

import os
import re
from typing import IO, Literal

_OGG_PAGE, _OGG_HEADER_BYTES = b"OggS\0", 27
_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {b"RIFF": "little", b"RIFX": "big", b"FORM": "big"}
_SOUND_CHUNKS = (b"data", b"SSND")
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_NEGLIGIBLE_BYTES = 4096
_MOST_CHUNKS = 1000


def is_broken_ogg(file: IO[bytes]) -> bool:
    """Whether pages are missing, or several streams follow one another, as in a recording of a broadcast."""
    start, expected = 0, None
    while True:
        file.seek(start)
        page = file.read(_OGG_HEADER_BYTES + 255)
        if len(page) < _OGG_HEADER_BYTES:
            return False
        serial, number = page[14:18], int.from_bytes(page[18:22], "little")
        if not page.startswith(_OGG_PAGE) or expected not in (None, (serial, number)):
            return bool(start)
        start += _OGG_HEADER_BYTES + page[26] + sum(page[_OGG_HEADER_BYTES:][: page[26]])
        expected = serial, number + 1


def has_uncounted_sound(file: IO[bytes], head: bytes) -> bool:
    """Whether a WAV or AIFF file goes on after its last chunk, as when a recorder died before it updated the header."""
    if (order := _BYTE_ORDERS.get(head[:4])) is None:
        return False
    size_bytes, start, name = file.seek(0, os.SEEK_END), 12, b""
    for _ in range(_MOST_CHUNKS):
        if size_bytes - start < _NEGLIGIBLE_BYTES:
            break
        file.seek(start)
        header, follows_sound = file.read(9), name in _SOUND_CHUNKS
        if follows_sound and start % 2 and not header[0]:  # chunks are padded to an even size, but not by all programs
            header = header[1:]
        name, length = header[:4], int.from_bytes(header[4:8], order)
        if follows_sound:
            is_chunk = _CHUNK_NAME.fullmatch(name) and name != head[:4] and length < size_bytes - start
            return not (is_chunk or header.startswith(_TAGS))
        if name in _SOUND_CHUNKS and length <= 8:  # written to a pipe: it states no length at all
            break
        start += 8 + length + (length % 2 if name not in _SOUND_CHUNKS else 0)
    return False
