"""Who of a few voices speaks in each frame of a block. A voice here holds only within one window."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Mask
from earmark.clip import Clip
from earmark.dsp import filterbank
from earmark.dsp.activity import moving_max, moving_mean
from earmark.dsp.measures import bass_db
from earmark.network import hub, segmenter

_HOP_FRAMES = 295  # of the network's, at most: half a window
_LEAST_FRAMES = 10
_ORDERS = np.array(list(permutations(range(3))))
# In log odds. Each pair is a value in quiet, and how far it moves for each unit of babble.
_SPEECH_ODDS, _OVERLAP_ODDS, _RESTORER_WEIGHT = (-0.55, 0.45), (-0.6, 1.1), (0.18, 0.25)
_MOST_BABBLE = 2.8
_LEAST_PROBABILITY = 0.005
_HANGOVER_FRAMES = 41
_RADIO_BASS_DB = -22  # with less, the network misses speech that the restorer finds

logger = logging.getLogger(__name__)


class Window(NamedTuple):
    start: int  # frame
    activity: Floats  # (frames, voices): each one's probability. The order agrees with the window before's

    @property
    def stop(self) -> int:
        return self.start + len(self.activity)


@dataclass(frozen=True)
class Activity:
    voices: Ints  # (frames,): how many speak
    margin: Floats  # (frames,): how sure speech is, in log odds: over what it needs, or by the restorer
    shares: Floats  # (frames, voices): the windows' mean, which tells who they are
    windows: list[Window]  # none where voices are not told apart

    @property
    def active(self) -> Mask:
        """(frames, voices)."""
        return (-self.shares).argsort(axis=1).argsort(axis=1) < self.voices[:, None]


Segmenter = Callable[[Clip], Activity]


def detector(clip: Clip) -> Activity:
    """The stand-in for the network: it finds speech, but not whose."""
    return Activity(
        clip.speech.astype(int), np.full(len(clip.speech), np.inf), np.ones((len(clip.speech), 1), np.float32), []
    )


def best_segmenter(*, download: bool = True) -> Segmenter:
    """The network, fetched on first use, or else the built-in detector."""
    if not (download or hub.SEGMENTER.is_fetched):
        return detector
    try:
        return _neural(hub.fetch(hub.SEGMENTER, retry=False))
    except hub.ModelUnavailableError as error:
        logger.warning("using the built-in speech detector, which finds one voice at a time: %s", error)
        return detector


def rank_of(segmenter: Segmenter) -> int:
    """Higher is better."""
    return 1 if segmenter is detector else 2


@cache
def _neural(path: Path) -> Segmenter:
    return NeuralSegmenter(segmenter.SegmenterNetwork(path))


class NeuralSegmenter:
    def __init__(self, network: segmenter.SegmenterNetwork) -> None:
        self._network = network

    def __call__(self, clip: Clip) -> Activity:
        frames = (len(clip.samples) - segmenter.FRAME_SAMPLES) // segmenter.HOP_SAMPLES + 1
        if frames < _LEAST_FRAMES or not clip.samples.any():
            return detector(clip)
        length = min(frames, segmenter.WINDOW_FRAMES)
        starts = np.linspace(0, frames - length, -(-(frames - length) // _HOP_FRAMES) + 1).astype(int).tolist()
        classes = np.exp(self._network.log_probabilities(clip.samples, starts, length))
        return _stitched(clip, starts, classes)


def _stitched(clip: Clip, starts: list[int], classes: Floats) -> Activity:
    """From each window's (frames, classes) probabilities, at the network's frame rate."""
    frames = len(clip.speech)
    centres = (np.arange(frames) * filterbank.HOP_SAMPLES + filterbank.FRAME_SAMPLES / 2) - segmenter.FRAME_SAMPLES / 2
    nearest = np.rint(centres / segmenter.HOP_SAMPLES).astype(int).clip(0, starts[-1] + classes.shape[1] - 1)
    shares, at_least, weights = np.zeros((frames, 3), np.float32), np.zeros((frames, 2)), np.zeros((frames, 1))
    windows, sizes = [], segmenter.VOICES_OF_CLASS.sum(axis=1, keepdims=True)
    for start, probabilities in zip(starts, classes, strict=True):
        inside = slice(*np.searchsorted(nearest, [start, start + len(probabilities)]).tolist())
        probabilities = probabilities[nearest[inside] - start]
        activity = probabilities @ segmenter.VOICES_OF_CLASS
        agreement = shares[inside].T @ activity
        activity = activity[:, _ORDERS[agreement[range(3), _ORDERS].sum(axis=1).argmax()]]
        weight = np.hanning(len(activity))[:, None] + 0.1  # a window knows most about its middle
        shares[inside] += weight * activity
        at_least[inside] += weight * (probabilities @ (sizes >= [1, 2]))
        weights[inside] += weight
        windows.append(Window(inside.start, activity))
    speech, overlap = (at_least / weights).T
    if bass_db(np.exp(clip.log_mel[::8])) < _RADIO_BASS_DB:
        speech = np.maximum(speech, moving_max(clip.speech * clip.speech_probability, _HANGOVER_FRAMES // 2 + 1))
    return Activity(*count_voices(speech, overlap, clip.speech_probability), shares / weights, windows)


def count_voices(speech: Floats, overlap: Floats, restorer_speech: Floats) -> tuple[Ints, Floats]:
    """Voices and margins, from the network's probabilities of speech and of overlap, and the restorer's of speech.

    The network takes babble for speech, though less surely than a voice in front of it. The restorer does not, but it
    misses quiet voices. Babble shows as a chance of overlap that never falls to nothing: the more of it, the more the
    network must be sure, and the more the restorer counts.
    """
    nearby = moving_max(moving_mean(restorer_speech, 9), _HANGOVER_FRAMES)
    lowest_tenth = np.sort(overlap)[len(overlap) // 10]  # np.percentile would import numpy.ma, which is slow
    babble = min(np.diff(_odds(np.array([0, lowest_tenth])))[0], _MOST_BABBLE)
    for_speech, for_overlap, weight = (a + b * babble for a, b in (_SPEECH_ODDS, _OVERLAP_ODDS, _RESTORER_WEIGHT))
    margin = _odds(speech) + weight * _odds(nearby) - for_speech
    return (margin > 0) * (1 + (_odds(overlap) > for_overlap)), np.maximum(margin, _odds(nearby))


def _odds(probability: Floats) -> Floats:
    return np.log((probability + _LEAST_PROBABILITY) / (1 - probability + _LEAST_PROBABILITY))
