import numpy as np
import pytest

from earmark.arrays import unit
from earmark.quality import Quality
from earmark.timeline.clustering import Count, Links, cluster
from earmark.timeline.embeddings import chance_of

PEOPLE = unit(np.random.default_rng(0).standard_normal((8, 192)))


def clustered(people, seconds, *, links=(), channels=None, voices=PEOPLE, count=Count(), seed=0):  # noqa: B008
    """Embeddings as the model has them: a speaker's direction, plus chance that shrinks with speech."""
    qualities, random = [Quality(each, 20, 8000) for each in seconds], np.random.default_rng(seed)
    embeddings = [
        unit(voices[person] + np.sqrt(chance_of(quality)) * unit(random.standard_normal(192))) * (quality.speech_s > 0)
        for person, quality in zip(people, qualities, strict=True)
    ]
    first, second, same, at_once_s = np.reshape([*links, *((b, a, *rest) for a, b, *rest in links)], (-1, 4)).T
    pairs = Links(first.astype(int), second.astype(int), same, at_once_s)
    channels = np.array(channels or [0] * len(people))
    return cluster(np.float32(embeddings), qualities, np.array(seconds, float), channels, pairs, count).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_long_recording_keeps_each_voice_whole_even_a_rare_one(seed):
    people = [i % 6 for i in range(900)] + [6] * 8 + [7] * 8
    assert clustered(people, [2 + i % 3 for i in range(len(people))], seed=seed) == people


def test_a_piece_without_speech_of_its_own_follows_the_segmenter():
    for linked in (1, 2):
        links = [(0, 3, -1, 1), (linked, 3, 1, 0)]
        assert clustered([0, 1, 2, 0], [4, 4, 4, 0], links=links) == [0, 1, 2, linked]


def test_alike_voices_that_speak_at_once_stay_apart():
    twins = unit(PEOPLE + 2.6 * PEOPLE[7])
    assert clustered([0, 1], [1, 1], voices=twins) == [0, 0]
    assert clustered([0, 1], [1, 1], voices=twins, links=[(0, 1, -1, 6)]) == [0, 1]


def test_channels_share_a_voice_only_where_the_count_demands_it():
    assert clustered([0, 0], [4, 4], channels=[0, 1]) == [0, 1]
    assert clustered([0, 0], [4, 4], channels=[0, 1], count=Count(1, 1)) == [0, 0]


def test_more_voices_than_pieces_cannot_be_had():
    assert clustered([0, 0], [4, 4], count=Count(5, 5)) == [0, 1]
