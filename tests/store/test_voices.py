import random
import stat
import unicodedata

import numpy as np
import pytest
from toy import GOOD, ToyEngine, demo_audio, demo_clip, hiss

from earmark import Recognizer
from earmark.audio import load
from earmark.errors import InputError, NotFoundError
from earmark.store import NewRecording, Store


@pytest.fixture
def voices(tmp_path):
    with Recognizer(tmp_path / "store" / "voices.db", engine=ToyEngine(max_speakers=100)) as recognizer:
        yield recognizer


def test_the_default_path_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("EARMARK_DB", str(tmp_path / "mine.db"))
    assert Store().path == tmp_path / "mine.db"
    monkeypatch.delenv("EARMARK_DB")
    assert Store().path.parts[-2:] == ("earmark", "voices.db")


def test_composed_and_decomposed_names_are_one_speaker(voices):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    voices.enroll(decomposed, demo_audio("ada", 1))
    voices.enroll(" Zoë ", demo_audio("ada", 2))
    assert [(each.name, each.recordings) for each in voices.speakers()] == [("Zoë", 2)]
    assert voices.verify(decomposed, demo_audio("ada", 3)).speaker == "Zoë"
    voices.forget(decomposed)
    assert voices.speakers() == []


@pytest.mark.parametrize("name", ["", "  ", "a" * 201, "two\nlines", "\x1b[31m", "nul\0", "\udcff", "unknown-1"])
def test_unusable_names_are_refused_before_anything_is_made(voices, name):
    with pytest.raises(InputError):
        voices.enroll(name, hiss(0), force=True)
    assert not voices.store.path.parent.exists()


@pytest.mark.parametrize("name", ["Robert'); DROP TABLE speakers;--", "../../etc", "007", "李 明", "👩‍🔬"])
def test_a_name_stays_text(voices, name):
    voices.enroll(name, hiss(0), force=True)
    assert voices.gallery().names == (name,)


def test_renaming_keeps_the_voice_and_never_merges(voices):
    for name in ("ada", "ben"):
        voices.enroll(name, demo_audio(name, 1))
    assert voices.identify(demo_audio("ada", 2)).speaker == "ada"
    voices.rename("ada", "eve")
    assert voices.identify(demo_audio("ada", 2)).speaker == "eve"
    with pytest.raises(InputError, match="already"):
        voices.rename("eve", "ben")
    with pytest.raises(NotFoundError):
        voices.rename("ada", "zoe")


def test_dropping_a_recording_undoes_its_enrolment(voices):
    voices.enroll("ada", demo_audio("ada", 1))
    before = voices.identify(demo_audio("ada", 3))
    voices.enroll("ada", demo_audio("ben", 1), force=True)
    assert voices.identify(demo_audio("ada", 3)).llr < before.llr
    first, second = voices.recordings("ada")
    voices.drop("ada", second.id)
    assert voices.identify(demo_audio("ada", 3)) == before
    for absent in (second.id, 2**70):
        with pytest.raises(NotFoundError):
            voices.drop("ada", absent)
    voices.drop("ada", first.id)
    assert voices.gallery().names == ()


def test_export_gives_the_enrolled_samples_and_overwrites_nothing(voices, tmp_path):
    voices.enroll("../ada", demo_clip("ada", 1), hiss(0), force=True)
    paths = voices.export("../ada", tmp_path / "out")
    assert sorted((tmp_path / "out").iterdir()) == paths == voices.export("../ada", tmp_path / "out")
    for path, source in zip(paths, (demo_clip("ada", 1), hiss(0)), strict=True):
        np.testing.assert_array_equal(load(path).samples, load(source).samples)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert voices.enroll("../ada", *paths).repeated == 2
    paths[0].write_text("mine")
    with pytest.raises(InputError, match="exists"):
        voices.export("../ada", tmp_path / "out")
    assert paths[0].read_text() == "mine"


def stored_values(voices):
    with voices.store.reading() as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = [row for table in tables for row in connection.execute(f"SELECT * FROM {table}")]
    values = [value.encode() if isinstance(value, str) else value for row in rows for value in row]
    return {value for value in values if isinstance(value, bytes)}


@pytest.mark.parametrize("erase", ["forget", "drop"])
def test_erased_bytes_are_nowhere_in_the_folder(voices, erase):
    # In shuffled order, so that rows move between pages.
    names = [f"speaker {number:03} {'x' * number}" for number in np.random.default_rng(0).permutation(40)]
    speakers = {name: [hiss(seed), hiss(seed + 100)] for seed, name in enumerate(names)}
    assert len(voices.enroll_many(speakers, force=True)) == 40
    voices.gallery()
    Recognizer(voices.store.path, engine=ToyEngine("toy/2")).gallery()
    before = stored_values(voices)
    for name in names[::8]:
        voices.forget(name) if erase == "forget" else voices.drop(name, voices.recordings(name)[0].id)
    after = stored_values(voices)
    erased, kept = before - after, b"".join(after)
    assert len(erased) > 5 * 39  # the pairs alone
    assert list(voices.store.path.parent.iterdir()) == [voices.store.path]
    content = voices.store.path.read_bytes()
    pieces = {value[start:][:32] for value in erased for start in (0, len(value) // 2, max(len(value) - 32, 0))}
    assert not [piece for piece in pieces if len(piece) > 10 and piece in content and piece not in kept]


def test_no_stale_copy_of_a_moved_row_outlives_a_forget(voices):
    """After this much churn, secure_delete alone leaves some erased names in the pages' unused space."""
    rng, store, live, erased = random.Random(0), voices.store, [], []
    with store.writing(create=True) as connection:
        for step in range(6000):
            if not live or rng.random() < (0.8 if step < 3000 else 0.3):
                live.append(rng.randbytes(rng.randint(6, 90)).hex())
                store.add(live[-1], [NewRecording(live[-1], b"", 1, GOOD, bytes(rng.randint(0, 900)))])
            else:
                erased.append(live.pop(rng.randrange(len(live))))
                connection.execute("DELETE FROM speakers WHERE name = ?", erased[-1:])
    voices.forget(live[0])
    content = store.path.read_bytes()
    assert not [name for name in erased if name.encode() in content]
