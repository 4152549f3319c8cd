"""Turn a recording of any length into segments that each hold one voice, and tell which voices are the same."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earmark.arrays import FRAMES_PER_S, RATE_HZ, Arrays
from earmark.audio import Source, blocks, describe
from earmark.audio.sources import rereadable
from earmark.clip import analyse
from earmark.engines.base import Engine, Profile
from earmark.errors import InputError
from earmark.gallery import pool
from earmark.plumbing.parallel import one_blas_thread, ordered_map
from earmark.quality import MIN_SPEECH_S, Quality
from earmark.timeline.bleed import Bleed, find_bleed
from earmark.timeline.blocks import Block, blocks_of
from earmark.timeline.clustering import ANY_COUNT, Count, Links, cluster
from earmark.timeline.pieces import Piece, pieces_of
from earmark.timeline.segmenters import Segmenter, best_segmenter

PAUSE_S = 0.5  # a longer one ends a segment
_LONGEST_S = 10.0
_SURE_MARGIN, _SCRAP_S = 1.5, 0.75
_OVERLAPPED = Profile({}, Quality(0.0, 0.0, 0.0))


@dataclass(frozen=True, slots=True)
class Segment:
    start_s: float
    end_s: float
    features: Arrays  # the engine's, of the time in which nobody else speaks; none if that is too short
    quality: Quality
    voice: int  # from 0, in the order in which the recording's voices first speak
    channel: int | None = None  # where the channels were taken apart


def segments(
    source: Source,
    engine: Engine,
    *,
    segmenter: Segmenter | None = None,
    channel: int | None = None,
    by_channel: bool = False,
    count: Count = ANY_COUNT,
    parallel: bool = True,
    progress: Callable[[float, float], None] = lambda done_s, total_s: None,
) -> list[Segment]:
    """Stretches of one voice, of up to ten seconds, in order of their starts. They may overlap.

    Only a few blocks of samples are held at a time. `progress` counts seconds, while a header states their total.
    """
    if by_channel and channel is not None:
        raise InputError("choose one channel, or all of them by channel, not both")
    pieces: list[Piece] = []
    links: list[Links] = []
    with rereadable(source) as opened, one_blas_thread():
        duration_s, segmenter = describe(opened).duration_s or 0, segmenter or best_segmenter()
        parties = dict(enumerate(find_bleed(opened))) if by_channel else {channel: None}
        for position, (number, bleed) in enumerate(parties.items()):
            work, samples = partial(_analysed, engine, segmenter, bleed), blocks(opened, rate=RATE_HZ, channel=number)
            for found, own, end_s in (ordered_map if parallel else map)(work, blocks_of(samples)):
                links.append(own._replace(first=own.first + len(pieces), second=own.second + len(pieces)))
                pieces += [replace(each, channel=number) for each in found] if by_channel else found
                if end_s < duration_s:
                    progress(position * duration_s + end_s, len(parties) * duration_s)
        voices = _voices(pieces, links, count) if pieces else []
    progress(len(parties) * duration_s, len(parties) * duration_s)
    joined = [each for number, own in enumerate(_people(voices, count)) for each in _joined(engine, own, number)]
    return _numbered(sorted(joined, key=lambda each: (each.start_s, each.channel, each.end_s)))


def _analysed(
    engine: Engine, segmenter: Segmenter, bleed: Bleed | None, block: Block
) -> tuple[list[Piece], Links, float]:
    """A block's pieces, their links, and the time at which it ends."""
    clip = analyse(block.samples)
    activity = bleed.removed_from(segmenter(clip), block.first_frame) if bleed else segmenter(clip)
    end_s = block.first_frame / FRAMES_PER_S + len(block.samples) / RATE_HZ
    return *pieces_of(clip, activity, engine, block.first_frame), end_s


def _voices(pieces: Sequence[Piece], links: Sequence[Links], count: Count) -> list[list[Piece]]:
    nothing = np.zeros(
        max((len(each.embedding) for each in pieces if each.embedding is not None), default=1), np.float32
    )
    labels = cluster(
        np.array([nothing if each.embedding is None else each.embedding for each in pieces]),
        [(each.profile or _OVERLAPPED).quality for each in pieces],
        np.array([each.solo_s for each in pieces]),
        np.array([each.channel or 0 for each in pieces]),
        Links(*map(np.concatenate, zip(*links, strict=True))),
        count,
    )
    return [[pieces[at] for at in np.flatnonzero(labels == label).tolist()] for label in range(labels.max() + 1)]


def _people(voices: list[list[Piece]], count: Count) -> list[list[Piece]]:
    """Less barks, cries and coughs: a voice that is never surely speech, or a scrap beside a channel's others."""
    if count.least > 1:
        return voices
    sure = [own for own in voices if max(each.margin for each in own) >= _SURE_MARGIN]
    lengths_s = [sum(each.end_s - each.start_s for each in own) for own in sure]
    taken = {own[0].channel for own, length_s in zip(sure, lengths_s, strict=True) if length_s >= _SCRAP_S}
    return [
        own
        for own, length_s in zip(sure, lengths_s, strict=True)
        if length_s >= (_SCRAP_S if own[0].channel in taken else MIN_SPEECH_S)
    ]


def _joined(engine: Engine, pieces: Sequence[Piece], voice: int) -> Iterator[Segment]:
    runs = [[pieces[0]]]
    for piece in pieces[1:]:
        first, last = runs[-1][0], runs[-1][-1]
        is_near = piece.channel == last.channel and 0 <= piece.start_s - last.end_s <= PAUSE_S
        if is_near and piece.end_s - first.start_s <= _LONGEST_S:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    for run in runs:
        features, quality = pool(engine, [each.profile for each in run if each.profile] or [_OVERLAPPED])
        yield Segment(run[0].start_s, max(each.end_s for each in run), features, quality, voice, run[0].channel)


def _numbered(found: Sequence[Segment]) -> list[Segment]:
    numbers: dict[int, int] = {}
    return [replace(each, voice=numbers.setdefault(each.voice, len(numbers))) for each in found]
