import numpy as np
import pytest
from toy import ToyEngine, profile

from earmark.enrolment.screening import Offer, unlike_the_enrolled, unlike_the_rest
from earmark.gallery import Gallery
from earmark.quality import Quality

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


@pytest.mark.parametrize(("clip_db", "enrolment_db", "refused"), [(30, 30, True), (0, 30, False), (30, 0, False)])
def test_noise_on_either_side_earns_the_benefit_of_the_doubt(clip_db, enrolment_db, refused):
    speaker = Gallery(ToyEngine(), ["ada"], [profile([1, 0], Quality(3, enrolment_db, 8000))])
    clip = profile([1, 2.8], Quality(3, clip_db, 8000))  # an llr of about -2
    assert unlike_the_enrolled(speaker, [Offer(clip.arrays, clip)]).tolist() == [refused]
