"""Default decisions in random galleries, whose strangers are the rest of the corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy.corpora import (
    AS_RECORDED,
    CHANNELS,
    CLEAN,
    EVERYDAY,
    NOISY,
    ROOM,
    TELEPHONE,
    Corpus,
    Enrolment,
    Setting,
)
from benchmarks.accuracy.errors import GROUPS, Row
from benchmarks.accuracy.systems import Cosine, Earmark
from earmark.arrays import RATE_HZ, Floats, Ints, Mask
from earmark.audio import load
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.dsp import synthesis
from earmark.training.validation import count_decisions, draw_galleries, namer

SIZES = (1, 5, 20)
_DRAWS = 24
_HOUSEHOLD = 5
_FEWEST_STRANGERS = 4
_HEADER = ("Strangers named", "Known clips missed", "sherpa-onnx's misses, in hindsight")
_BY_SIZE = [f"{figure}, {size} enrolled" for figure in ("Strangers named", "Missed") for size in SIZES]
_ENROLMENTS = {
    "As recorded": (AS_RECORDED, CLEAN),
    "3 s, as in `compare`": (Enrolment(Setting(seconds=3), files=1), CLEAN),
    "At 5 dB": (Enrolment(NOISY), CLEAN),
    "At 5 dB, and tested so": (Enrolment(NOISY), NOISY),
    "By telephone": (Enrolment(TELEPHONE), CLEAN),
    "By telephone, and tested so": (Enrolment(TELEPHONE), TELEPHONE),
}


@dataclass(frozen=True)
class Decisions:
    """Each method that yields rows is a table. Shares are means over corpora and settings."""

    corpora: Sequence[Corpus]
    system: Earmark
    peer: Cosine

    def by_corpus(self) -> Iterator[Row]:
        yield ["Corpus", *_BY_SIZE]
        shares = np.array([self._by_size(corpus) for corpus in self.corpora])
        for name, row in zip(
            [*(each.name for each in self.corpora), "Mean"], [*shares, np.nanmean(shares, 0)], strict=True
        ):
            yield [name, *(f"{each:.1f}" for each in row[0]), *(f"{each:.0f}" for each in row[1])]

    def by_condition(self) -> Iterator[Row]:
        yield ["Speech", "Enrolled", *_HEADER]
        for name, setting in zip(("Clean", "In noise at 5 dB", "1.5 s at 15 dB"), EVERYDAY, strict=True):
            for size in SIZES:
                yield [name, str(size), *(f"{each:.1f}" for each in self._mean(setting, size))]

    def by_rate(self) -> Iterator[Row]:
        yield ["Requested", *_BY_SIZE]
        for rate in (0.1, 0.01, 0.001):
            named, missed = np.nanmean([self._by_size(corpus, rate) for corpus in self.corpora], axis=0)
            yield [f"{100 * rate:g}", *(f"{each:.2f}" for each in named), *(f"{each:.0f}" for each in missed)]

    def of_five(self) -> Iterator[Row]:
        """Clean speech, and up to five recordings each: the papers' engines need more than two short ones."""
        yield ["Corpus", "Speech enrolled, s", *_HEADER[:2]]
        enrolment = Enrolment(files=5)
        for corpus in self.corpora:
            speech_s = np.mean([each.quality.speech_s for each in self.system.voiceprints(corpus, enrolment)])
            named, missed = self._ours(corpus, CLEAN, _HOUSEHOLD, enrolment)
            yield [corpus.name, f"{speech_s:.0f}", f"{named:.1f}", f"{missed:.0f}"]

    def by_channel(self) -> Iterator[Row]:
        yield ["Channel", "Speech found", *_HEADER[:2]]
        settings = {"None": CLEAN} | {name: Setting(channel=name) for name in CHANNELS}
        settings |= {"Telephone, noise at 10 dB": TELEPHONE, "Room, noise at 10 dB": ROOM}
        settings |= {
            f"{kind.title()} at {db} dB": Setting(db, noise=kind) for kind in ("music", "television") for db in (10, 5)
        }
        for name, setting in settings.items():
            found = np.mean([self._speech_found(corpus, setting) for corpus in self.corpora])
            shares = np.mean([self._ours(each, setting, _HOUSEHOLD) for each in self._holding(_HOUSEHOLD)], axis=0)
            yield [name, f"{found:.0f}", *(f"{each:.1f}" for each in shares)]

    def by_length(self) -> Iterator[Row]:
        yield ["Clip at 5 dB, at most", *_HEADER]
        for seconds in (1, 2, 8, 20):
            yield [f"{seconds} s", *self._cells(Setting(5, seconds))]

    def by_enrolment(self) -> Iterator[Row]:
        yield ["Enrolment", *_HEADER]
        for name, (enrolment, setting) in _ENROLMENTS.items():
            yield [name, *self._cells(setting, enrolment)]

    def by_group(self) -> Iterator[Row]:
        """Galleries and strangers of one group, who are more alike than people at large."""
        yield ["Everyone is", *_HEADER[:2]]
        for name, belongs in GROUPS.items():
            groups = {corpus: np.array([belongs(own[0]) for own in corpus.people]) for corpus in self.corpora}
            shares = [
                self._ours(corpus, setting, _HOUSEHOLD, among=group)
                for corpus, group in groups.items()
                for setting in EVERYDAY
                if group.sum() >= 2 * _HOUSEHOLD
            ]
            yield [name, *(f"{each:.1f}" for each in np.mean(shares, axis=0))]

    def without_speech(self) -> Iterator[Row]:
        """A minute of each sound, whole and in pieces of 4 s, with each speaker enrolled alone."""
        rng, length = np.random.default_rng(0), 60 * RATE_HZ
        sounds = {"silence": np.zeros(length), "hum": synthesis.tone(rng, length, pitch_hz=50)}
        for path in self.corpora[0].files("noise"):
            sounds[path.stem] = np.resize(load(path, rate=RATE_HZ).samples, length)
        yield ["Sound", "Speech found in a minute, s", "Pieces that are `no_speech`", "Named"]
        for name, samples in sounds.items():
            clips = [self.system.plain_features(each) for each in (samples, *np.split(samples, 15))]
            heard, named = [each for each in clips if each.quality.has_speech], []
            for corpus in self.corpora:
                features = self.system.fitted_features(corpus, heard)
                name_of = namer(self.system.engine_for(corpus), None, self.system.voiceprints(corpus), features)
                named += [(name_of(np.array([each])) >= 0).sum() for each in range(len(corpus.people))]
            silent = np.mean([not each.quality.has_speech for each in clips[1:]])
            yield [
                name,
                f"{clips[0].quality.speech_s:.1f}",
                f"{100 * silent:.0f}",
                f"{100 * np.mean(named) / len(clips):.2f}",
            ]

    def _by_size(self, corpus: Corpus, rate: float = DEFAULT_FALSE_ACCEPT) -> Floats:
        """(strangers named and known clips missed, SIZES), over the everyday settings."""
        shares = np.full((2, len(SIZES)), np.nan)
        for column, size in zip(shares.T, SIZES, strict=True):
            if corpus in self._holding(size):
                column[:] = np.mean([self._ours(corpus, each, size, rate=rate) for each in EVERYDAY], axis=0)
        return shares

    def _holding(self, size: int) -> list[Corpus]:
        return [each for each in self.corpora if len(each.people) >= size + _FEWEST_STRANGERS]

    def _cells(self, setting: Setting, enrolment: Enrolment = AS_RECORDED) -> Row:
        return [f"{each:.1f}" for each in self._mean(setting, _HOUSEHOLD, enrolment)]

    def _mean(self, setting: Setting, size: int, enrolment: Enrolment = AS_RECORDED) -> Floats:
        return np.mean([self._beside_peer(each, setting, size, enrolment) for each in self._holding(size)], axis=0)

    def _beside_peer(self, corpus: Corpus, setting: Setting, size: int, enrolment: Enrolment = AS_RECORDED) -> Floats:
        best, known, right = best_candidates(self.peer.scores(corpus, setting, enrolment), corpus.truth, size)
        missed = ~right | (best <= np.quantile(best[~known], 1 - DEFAULT_FALSE_ACCEPT))
        return np.append(self._ours(corpus, setting, size, enrolment), 100 * missed[known].mean())

    def _ours(
        self,
        corpus: Corpus,
        setting: Setting,
        size: int,
        enrolment: Enrolment = AS_RECORDED,
        *,
        rate: float = DEFAULT_FALSE_ACCEPT,
        among: Mask | None = None,
    ) -> Floats:
        """Percentages of strangers' clips named and of known clips missed."""
        people = np.arange(len(corpus.people)) if among is None else np.flatnonzero(among)
        clips, tested = self.system.clips(corpus, setting), np.isin(corpus.truth, people)
        rows = np.flatnonzero(tested & [each.quality.has_speech for each in clips])
        voiceprints = self.system.voiceprints(corpus, enrolment)
        name_of = namer(self.system.engine_for(corpus), None, voiceprints, [clips[row] for row in rows], rate)

        def named(members: Ints) -> Ints:
            speakers = np.full(len(clips), -1)
            speakers[rows] = name_of(members)
            return speakers[tested]

        wrong, clips_in_all = count_decisions(
            people[draw_galleries(len(people), size, _DRAWS)], corpus.truth[tested], named
        )
        return 100 * wrong / clips_in_all

    def _speech_found(self, corpus: Corpus, setting: Setting) -> float:
        """As a percentage of the speech in the clean clips. More than that counts as all of it."""
        clean, found = (
            [clip.quality.speech_s for clip in self.system.clips(corpus, each)] for each in (CLEAN, setting)
        )
        return 100 * np.minimum(clean, found).sum() / sum(clean)


def best_candidates(scores: Floats, truth: Ints, size: int) -> tuple[Floats, Mask, Mask]:
    """For each clip and random gallery: the best score, whether the speaker is enrolled, and whether it is theirs."""
    galleries = draw_galleries(scores.shape[1], size, _DRAWS)
    drawn, own = scores[:, galleries], truth[:, None, None] == galleries
    return drawn.max(axis=2), own.any(axis=2), np.take_along_axis(own, drawn.argmax(axis=2)[..., None], 2)[..., 0]
