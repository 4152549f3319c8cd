import numpy as np
import pytest
from toy import GOOD, ToyEngine, profile

from earmark.gallery import Gallery
from earmark.quality import Quality
from earmark.results import Enrolment


@pytest.mark.parametrize(
    ("llrs", "quality", "reason", "words"),
    [
        ([9, 0], GOOD, None, None),
        ([9, 0], Quality(0, 0, 0), "too_little_speech", "three seconds"),
        ([1, -9], Quality(0.8, 25, 8000), "too_little_speech", "three seconds"),
        ([1, -9], Quality(3, -2, 8000), "too_noisy", "nearer the microphone"),
        ([1, -9], Quality(9, 25, 8000, several_voices=True), "several_voices", "timeline"),
        ([-9, 1], GOOD, "close_to_one", "close to ben: if it is them, enrol a clip"),
        ([8.5, 9], GOOD, "between_two", "between ben and ada"),
        ([-2, -9], GOOD, "like_nobody", "enrol this voice"),
        ([-8, -9], Quality(0.8, -2, 8000), "like_nobody", "enrol this voice"),
    ],
)
def test_a_result_that_is_no_match_says_why_and_what_would_help(llrs, quality, reason, words):
    gallery = Gallery(ToyEngine(), ["ada", "ben"], [profile([1, 0]), profile([0, 1])])
    result = gallery.decide(np.array(llrs, float), quality).to_dict()
    assert (result["reason"], result["speaker"] is None) == (reason, reason is not None)
    assert words in result["advice"] if words else result["advice"] is None


@pytest.mark.parametrize(("speech_s", "advice"), [(3.4, "7 s more speech"), (9.9, "1 s more speech"), (10, None)])
def test_a_short_enrolment_says_how_much_more_would_help(speech_s, advice):
    said = Enrolment("ada", 1, 0, (), 1, speech_s).to_dict()["advice"]
    assert said.startswith(advice) if advice else said is None
