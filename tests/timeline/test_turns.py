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
from earmark.timeline import Turn, excerpts_of, ranges_of, segmentation, segments, turns


def nobody(engine):
    return Gallery(engine, (), ())


def test_turns_have_names_and_times(talk, gallery):
    audio, script = talk
    found = turns(audio, gallery)
    assert [turn.speaker for turn in found] == [name.replace("cleo", "unknown-1") for *_, name in script]
    np.testing.assert_allclose([(turn.start, turn.end) for turn in found], [each[:2] for each in script], atol=0.6)
    assert min(turn.llr for turn in found if turn.known) > max(turn.llr for turn in found if not turn.known)


def test_an_empty_store_numbers_voices_as_they_appear(talk, gallery):
    found = turns(talk[0], nobody(gallery.engine))
    assert [(turn.speaker, turn.llr) for turn in found] == [(f"unknown-{n}", None) for n in (1, 2, 3, 1, 3, 2)]


def test_one_voice_is_one_speaker(gallery):
    alone = Audio(np.concatenate([demo_audio("cleo", number).samples for number in range(1, 6)]), RATE_HZ)
    assert {turn.speaker for turn in turns(alone, gallery)} == {"unknown-1"}


@pytest.mark.parametrize("name", ["gmm", "svm"])
def test_engines_without_a_network_or_a_sketch_tell_two_voices_apart(name):
    audio = Audio(np.concatenate([demo_audio(voice, n).samples for n in (3, 4) for voice in ("ada", "ben")]), RATE_HZ)
    assert [turn.speaker[-1] for turn in turns(audio, nobody(registry.create(name)))] == list("1212")


def test_channels_are_taken_apart_and_may_overlap(gallery):
    call = Audio([demo_audio(name, 4, 4).samples for name in ("cleo", "ben")], RATE_HZ)
    found = turns(call, gallery, by_channel=True)
    assert {(turn.channel, turn.speaker) for turn in found} == {(0, "unknown-1"), (1, "ben")}
    assert [turn.to_dict().keys() for turn in turns(call, gallery, channel=1)] == [{"start", "end", "speaker", "llr"}]
    (excerpt,) = excerpts_of(call, found, "ben")
    ((start_s, end_s),) = ranges_of(found, "ben")
    np.testing.assert_array_equal(excerpt.samples, load(call, channel=1, start_s=start_s, end_s=end_s).samples)
    with pytest.raises(InputError, match="not both"):
        turns(call, gallery, channel=0, by_channel=True)


@pytest.mark.parametrize("samples", [0, 7, 400, 3200, 5 * RATE_HZ])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_have_no_turns(samples, level):
    audio = Audio(np.random.default_rng(0).normal(0, level, samples), RATE_HZ)
    assert turns(audio, nobody(ToyEngine())) == []


def test_a_pipe_is_read_once():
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
    starts, blocks = zip(*segmentation._blocks(np.array_split(samples, chunks)), strict=True)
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
