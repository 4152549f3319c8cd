import numpy as np
import pytest
from toy import ToyEngine, profile

from earmark.gallery.doubts import Offer, unlike_the_rest

# "?" is a clip too poor to tell: as near to one voice as to the other.
VOICES = {"a": [1, 0, 0], "b": [0, 1, 0], "?": [1, 1, 2]}


@pytest.mark.parametrize(
    ("clips", "refused"),
    [
        ("a", ""),
        ("aaa", ""),
        ("aa?", ""),
        ("?a", ""),
        ("ab", "b"),
        ("baa", "b"),
        ("abbaa", "bb"),
        ("aabb", "bb"),
        ("b" + "a" * 20 + "b", "bb"),
    ],
)
def test_only_clips_that_are_clearly_not_the_majoritys_voice_are_doubted(clips, refused):
    engine = ToyEngine()
    offers = [Offer(profile(VOICES[each]).arrays, profile(VOICES[each])) for each in clips]
    assert "".join(np.array(list(clips))[unlike_the_rest(engine, engine.calibration, offers)]) == refused
