import io
from itertools import pairwise

import numpy as np
import pytest
from toy import ToyEngine, demo_audio

from earmark.arrays import RATE_HZ
from earmark.audio import Audio, load, write
from earmark.engines import registry
from earmark.errors import InputError, NotFoundError
from earmark.gallery import Gallery
from earmark.timeline import Diarization, Turn, excerpts_of, ranges_of, segments, turns_of
from earmark.timeline.blocks import blocks_of
from earmark.timeline.clustering import Count
from earmark.timeline.segmenters import detector
from earmark.timeline.turns import joined


@pytest.fixture(params=["detector", "network"])
def turns(request):
    segmenter = detector if request.param == "detector" else request.getfixturevalue("segmenter")

    def timeline(source, gallery, count=Count(), **options):  # noqa: B008
        found = segments(source, gallery.engine, segmenter=segmenter, count=count, **options)
        return turns_of(Diarization(found, count), gallery)

    return timeline


def nobody(engine):
    return Gallery(engine, (), ())


def test_turns_have_names_and_times(turns, talk, gallery):
    audio, script = talk
    found = turns(audio, gallery)
    assert [turn.speaker for turn in found] == [name.replace("cleo", "unknown-2") for *_, name in script]
    np.testing.assert_allclose([(turn.start, turn.end) for turn in found], [each[:2] for each in script], atol=0.6)
    assert min(turn.llr for turn in found if turn.known) > max(turn.llr for turn in found if not turn.known)


def test_an_empty_store_numbers_voices_as_they_appear(turns, talk, gallery):
    found = turns(talk[0], nobody(gallery.engine))
    assert [(turn.speaker, turn.llr) for turn in found] == [(f"unknown-{n}", None) for n in (1, 2, 3, 1, 3, 2)]


def test_one_voice_is_one_speaker(turns, gallery):
    alone = Audio(np.concatenate([demo_audio("cleo", number).samples for number in range(1, 6)]), RATE_HZ)
    assert {turn.speaker for turn in turns(alone, gallery)} == {"unknown-1"}


@pytest.mark.parametrize("name", ["gmm", "svm"])
def test_engines_without_a_network_or_a_embedding_tell_two_voices_apart(turns, name):
    audio = Audio(np.concatenate([demo_audio(voice, n).samples for n in (3, 4) for voice in ("ada", "ben")]), RATE_HZ)
    assert [turn.speaker[-1] for turn in turns(audio, nobody(registry.create(name)))] == list("1212")


def test_channels_are_taken_apart_and_may_overlap(turns, gallery):
    call = Audio([demo_audio(name, 4, 4).samples for name in ("cleo", "ben")], RATE_HZ)
    found = turns(call, gallery, by_channel=True)
    assert {(turn.channel, turn.speaker) for turn in found} in ({(0, f"unknown-{n}"), (1, "ben")} for n in (1, 2))
    assert [turn.to_dict().keys() for turn in turns(call, gallery, channel=1)] == [{"start", "end", "speaker", "llr"}]
    (excerpt,) = excerpts_of(call, found, "ben")
    ((start_s, end_s),) = ranges_of(found, "ben")
    np.testing.assert_array_equal(excerpt.samples, load(call, channel=1, start_s=start_s, end_s=end_s).samples)
    with pytest.raises(InputError, match="not both"):
        turns(call, gallery, channel=0, by_channel=True)


@pytest.mark.parametrize("samples", [0, 7, 400, 3200, 5 * RATE_HZ])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_have_no_turns(turns, samples, level):
    audio = Audio(np.random.default_rng(0).normal(0, level, samples), RATE_HZ)
    assert turns(audio, nobody(ToyEngine())) == []


def test_a_pipe_is_read_once(turns):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    file = io.BytesIO()
    write(file, demo_audio("ada", 1))
    gallery = nobody(ToyEngine())
    assert turns(Pipe(file.getvalue()), gallery) == turns(file.getvalue(), gallery) != []


def test_segments_are_ordered_and_the_same_on_any_number_of_cores(talk):
    audio = Audio(np.tile(talk[0].samples, 4), RATE_HZ)
    alone, together = (list(segments(audio, ToyEngine(), parallel=parallel)) for parallel in (False, True))
    assert [(each.start_s, each.end_s) for each in alone] == [(each.start_s, each.end_s) for each in together]
    assert all(first.start_s < first.end_s <= second.start_s for first, second in pairwise(alone))
    assert all(each.quality.has_speech and each.end_s - each.start_s <= 10.001 for each in alone)
    assert sum(each.end_s - each.start_s for each in alone) > 0.85 * audio.duration_s


@pytest.mark.parametrize("chunks", [1, 7, 500])
def test_blocks_lose_no_sample_and_end_in_a_pause(chunks):
    samples = np.random.default_rng(0).standard_normal(150 * RATE_HZ + 7, np.float32)
    samples[40 * RATE_HZ : 41 * RATE_HZ] = 0
    starts, blocks = zip(*blocks_of(np.array_split(samples, chunks)), strict=True)
    np.testing.assert_array_equal(np.concatenate(blocks), samples)
    assert 4000 < starts[1] < 4100 and max(map(len, blocks)) < 62 * RATE_HZ
    assert list(starts) == [sum(map(len, blocks[:i])) / 160 for i in range(len(blocks))]


def test_ranges_are_the_longest_turns_less_their_edges():
    found = [Turn(0, 1, "a", 1, True), Turn(2, 6, "a", 1, True), Turn(7, 8, "b", 1, True), Turn(10, 99, "a", 1, True)]
    assert ranges_of(found, "a") == [(2.25, 5.75), (10.25, 29.75)]
    with pytest.raises(InputError, match="too little"):
        ranges_of(found, "b")
    with pytest.raises(NotFoundError, match="it has a, b"):
        ranges_of(found, "c")


def test_what_others_speak_over_is_never_enrolled():
    found = [Turn(0, 10, "a", 1, True), Turn(3, 4, "b", None, False), Turn(9, 12, "b", None, False)]
    assert ranges_of(found, "a") == [(0.25, 2.75), (4.25, 8.75)]
    assert ranges_of([*found[:1], Turn(3, 4, "b", None, False, channel=1)], "a") == [(0.25, 9.75)]


def test_two_voices_under_one_label_still_overlap():
    assert ranges_of(joined([Turn(0, 6, "a", 1, True), Turn(3, 7, "a", 1, True)]), "a") == [(0.25, 2.75)]


def test_a_pause_ends_a_turn_sooner_if_someone_speaks_in_it():
    a, b, again = Turn(0, 2, "a", 1, True), Turn(2.1, 2.6, "b", None, False), Turn(2.8, 4, "a", 5, True)
    assert joined([a, again]) == [Turn(0, 4, "a", 5, True)]
    assert joined([a, b, again]) == [a, b, again]


@pytest.mark.parametrize(("count", "voices"), [((2, 2), 2), ((4, 4), 4), ((1, 2), 2), ((4, np.inf), 4), ((2, 5), 3)])
def test_a_wanted_number_of_voices_is_kept_whoever_is_enrolled(turns, talk, gallery, count, voices):
    for known in (gallery, nobody(gallery.engine)):
        assert len({turn.speaker for turn in turns(talk[0], known, Count(*count))}) == voices


@pytest.mark.parametrize("numbers", [(0, None, None), (2, 1, None), (None, 3, 2), (1.5, None, None)])
def test_impossible_numbers_of_voices_are_refused(numbers):
    with pytest.raises(InputError, match="number of speakers"):
        Count.of(*numbers)


@pytest.mark.parametrize("leak", [0.1, 1])
def test_a_voice_that_bleeds_is_listed_once(turns, gallery, leak):
    ada, ben = (demo_audio(name, 4, 4).samples for name in ("ada", "ben"))
    call = Audio([np.append(ada, leak * ben), np.append(leak * ada, ben)], RATE_HZ)
    found = [(turn.speaker, turn.channel) for turn in turns(call, gallery, by_channel=True)]
    assert found == [("ada", 0), ("ben", 0 if leak == 1 else 1)]


def test_a_quiet_party_is_no_bleed(turns, gallery):
    call = Audio([demo_audio("ada", 4, 4).samples, 0.03 * demo_audio("ben", 4, 4).samples], RATE_HZ)
    assert {turn.speaker for turn in turns(call, gallery, by_channel=True)} == {"ada", "ben"}
