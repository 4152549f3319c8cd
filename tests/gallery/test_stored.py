import numpy as np
import pytest
from toy import GOOD, ToyEngine, demo_audio, hiss, profile

from earmark import Recognizer
from earmark.errors import LimitError
from earmark.gallery import Gallery, stored
from earmark.gallery.shortlist import SAMPLE, SHORTLIST
from earmark.store import EngineCache, NewRecording
from earmark.store.cache import KEPT_ENGINES


@pytest.fixture
def reopen(tmp_path):
    """Opens a store of ada and ben, as another process would."""

    def reopen(key="toy/1", progress=None, **options):
        return Recognizer(tmp_path / "voices.db", engine=ToyEngine(key, **options), progress=progress)

    for name in ("ada", "ben"):
        reopen().enroll(name, demo_audio(name, 1), demo_audio(name, 2))
    return reopen


def test_a_new_engine_rebuilds_once_and_reports_it(reopen):
    reports = []
    first = reopen("toy/2", lambda *report: reports.append(report))
    assert first.identify(demo_audio("ben", 3)) == reopen().identify(demo_audio("ben", 3))
    assert first.engine.calls["statistics"] == 4
    assert reports == [("Building voiceprints", 1, 2), ("Building voiceprints", 2, 2)]
    for key in ("toy/1", "toy/2"):
        again = reopen(key)
        again.gallery()
        assert again.engine.calls["statistics"] == again.engine.calls["voiceprint"] == 0


def test_another_processs_enrolment_shows_and_costs_only_its_own_recording(reopen):
    reader = reopen()
    assert reader.gallery() is reader.gallery()
    reopen("toy/2").enroll("ada", demo_audio("ada", 3))
    reopen().enroll("cleo", demo_audio("cleo", 1), force=True)
    assert reader.identify(demo_audio("cleo", 2)).speaker == "cleo"
    assert reader.engine.calls["statistics"] == reader.engine.calls["voiceprint"] == 1


def test_only_new_or_changed_pairs_are_trained(reopen):
    def pairs_trained():
        voices = reopen(max_speakers=9)
        voices.gallery()  # the toy engine checks every cached pair against its voiceprints
        return voices.engine.calls["pair"]

    assert [pairs_trained(), pairs_trained()] == [1, 0]
    reopen().enroll("cleo", demo_audio("cleo", 1))
    assert pairs_trained() == 2
    reopen().enroll("ben", demo_audio("ben", 3))
    assert pairs_trained() == 2
    reopen().forget("ada")
    assert pairs_trained() == 0


def test_too_many_speakers_are_refused_before_any_rebuild(reopen):
    voices = reopen("toy/2", max_speakers=1)
    with pytest.raises(LimitError):
        voices.gallery()
    assert not voices.engine.calls


def test_old_engines_caches_do_not_pile_up(reopen):
    for version in range(KEPT_ENGINES + 2):
        reopen(f"old/{version}").gallery()
    with reopen().store.reading() as connection:
        assert connection.execute("SELECT count(*) FROM statistics").fetchone()[0] == 4 * KEPT_ENGINES
    assert reopen().identify(demo_audio("ada", 3)).speaker == "ada"


def test_a_voiceprint_of_other_recordings_than_the_speakers_is_not_saved(reopen):
    store = reopen().store
    ada = store.speaker_id("ada")
    assert EngineCache(store, "toy/2").save_voiceprint(ada, profile([1]), [store.recordings(ada)[0].id]) is None


@pytest.fixture
def crowd(reopen, monkeypatch):
    """Adds more synthetic voiceprints than are scored exhaustively."""
    monkeypatch.setattr(stored, "EXHAUSTIVE_SPEAKERS", 100)
    store = reopen().store
    cache = EngineCache(store, "toy/1")
    voiceprints = {f"s{i}": profile(each) for i, each in enumerate(np.random.default_rng(0).normal(size=(1200, 80)))}
    with store.writing():
        for name, voiceprint in voiceprints.items():
            ids = store.add(name, [NewRecording("", b"", 1, GOOD, b"")])
            cache.save_voiceprint(store.speaker_id(name), voiceprint, ids)
    return voiceprints


def test_a_large_gallery_scores_a_shortlist_and_agrees_with_the_whole(reopen, crowd):
    voices = reopen()
    result = voices.identify(demo_audio("ada", 3))
    assert result.candidates[0].speaker == "ada"
    assert result.threshold == pytest.approx(np.log(0.8 * 1202 / 0.01) - 3)
    assert voices.engine.calls["scored speakers"] <= SHORTLIST + SAMPLE
    assert len(voices.identify(demo_audio("ada", 3), top=2000).candidates) == 1202

    features = [crowd[name].arrays for name in ("s0", "s600", "s1199")]
    whole = Gallery(ToyEngine(), list(crowd), list(crowd.values()))
    best = np.argsort(-whole.scores(features))[:, :20]
    for score in (lambda gallery: gallery.scores(features), lambda gallery: gallery.llr(features, [GOOD] * 3)):
        shortlisted = np.take_along_axis(score(voices.gallery())[:, 2:], best, axis=1)
        np.testing.assert_allclose(shortlisted, np.take_along_axis(score(whole), best, axis=1), atol=1e-4)


def test_a_large_gallery_in_use_skips_a_speaker_who_was_forgotten_meanwhile(reopen, crowd):
    gallery, features = reopen().gallery(), [crowd["s5"].arrays]
    reopen().forget("s5")
    assert gallery.scores(features)[0, gallery.names.index("s5")] == -np.inf


def test_enrolment_and_verification_touch_only_a_few_other_speakers(reopen, crowd):
    voices = reopen()
    voices.enroll("new", hiss(0), force=True)
    assert voices.verify("ada", demo_audio("ada", 3)).accepted
    assert voices.engine.calls == {"statistics": 1, "voiceprint": 1, "scored speakers": 21}
