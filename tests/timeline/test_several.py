import numpy as np
import pytest
from toy import demo_audio

from earmark.audio import load
from earmark.clip import analyse
from earmark.timeline import has_several_voices


def clip_of(*names):
    return analyse(np.concatenate([demo_audio(name, number).samples for number, name in enumerate(names, 1)]))


@pytest.mark.parametrize("names", [("ada", "ben"), ("ada", "cleo"), ("ben", "ben", "cleo", "ben", "ben")])
def test_several(gallery, names):
    assert has_several_voices(clip_of(*names), gallery.engine)


@pytest.mark.parametrize("turns", [(3, 3), (1, 5), (12, 12)])
def test_a_change_halfway_through_a_long_clip_passes_the_quick_check_too(gallery, turns):
    parts = [
        demo_audio(name, n % 5 + 1) for name, count in zip(("ada", "ben"), turns, strict=True) for n in range(count)
    ]
    assert has_several_voices(analyse(np.concatenate([each.samples for each in parts])), gallery.engine, quick=True)


@pytest.mark.parametrize("name", ["ada", "ben", "cleo"])
def test_one(gallery, name):
    assert not has_several_voices(clip_of(*[name] * 5), gallery.engine)


def test_a_short_clip_costs_no_engine_time():
    assert not has_several_voices(analyse(demo_audio("ada", 1, 3.9).samples), engine=None)


def test_two_real_voices_that_each_fill_one_of_the_restorers_stretches(gallery, shared):
    books = shared / "data/librispeech/audio"
    first, second = (
        load(books / f"{each}.opus", end_s=8).samples for each in ("ls1088/1088-134315-0041", "ls118/118-47824-0069")
    )
    assert has_several_voices(analyse(np.r_[first, first, second, second]), gallery.engine, quick=True)
