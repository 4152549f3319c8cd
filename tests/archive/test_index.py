import os
import sqlite3

import numpy as np
import pytest
from toy import ToyCalibration, ToyEngine, profile

from earmark.archive.index import BLOCK_SEGMENTS, FileState, Index, Scan
from earmark.archive.search import find
from earmark.arrays import unit
from earmark.gallery import Gallery
from earmark.timeline import Segment

VOICE = np.eye(32)[0]


def scan(path, vectors, *, gap_s=2):
    segments = [Segment(i * (3 + gap_s), i * (3 + gap_s) + 3, *profile(each), 0) for i, each in enumerate(vectors)]
    return Scan(FileState(path, "0", None, None), False, 1, None, segments)


def alike(cosines):
    """Vectors with these cosines to VOICE."""
    return [each * VOICE + np.sqrt(1 - each**2) * np.eye(32)[1] for each in cosines]


@pytest.fixture(scope="module")
def engine():
    engine = ToyEngine()
    engine.calibration = ToyCalibration(20, -10)
    return engine


@pytest.fixture
def index(tmp_path, engine):
    index = Index(tmp_path / "index")
    index.save_roots([])
    yield index
    index.close()


def search(index, engine, false_accept=0.01):
    return find(index, Gallery(engine, ["voice"], [profile(VOICE)]), "voice", false_accept=false_accept)


def test_after_any_changes_the_embeddings_are_those_of_the_segments(index, engine):
    generator, held = np.random.default_rng(0), {}
    for _ in range(40):
        path = f"/{generator.integers(6)}"
        if generator.random() < 0.3:
            held.pop(path, None)
            index.remove(index.entries(path))
        else:
            held[path] = unit(generator.normal(size=(generator.choice([0, 1, 90, BLOCK_SEGMENTS + 7]), 32)))
            index.add([scan(path, held[path])], engine)
    ids, likeness = index.likeness(np.ones(32), engine)
    rows = index.stretches(ids.tolist(), engine)
    assert index.totals(engine) == (len(held), len(rows), 3 * sum(map(len, held.values())))
    expected = dict.fromkeys(ids.tolist(), 0)
    expected |= {number: np.rint(127 * held[path][int(each.start_s) // 5]).sum() for number, path, each in rows}
    np.testing.assert_allclose(likeness, list(expected.values()), atol=1)
    index.remove(index.entries())
    assert len(index.likeness(VOICE, engine)[0]) == 0
    assert search(index, engine) == []


def test_a_folder_does_not_cover_its_namesakes(index, engine):
    inside = ["/a/b/c", os.fsdecode(b"/a/b/\xff%_")]
    index.add([scan(path, []) for path in [*inside, "/a/b0", "/a/b.wav", "/a/bc/d"]], engine)
    assert sorted(each.file.path for each in index.entries("/a/b")) == inside
    assert len(index.entries("/")) == 5


def test_segments_of_another_model_are_never_scored(index, engine):
    for number, each in enumerate([ToyEngine("toy/2"), engine] * 2):
        index.add([scan(f"/{number}", [VOICE if each is engine else np.eye(8)[0]])], each)
    assert ([hit.file for hit in search(index, engine)], index.unscanned(engine)) == (["/1", "/3"], 2)


def test_the_threshold_rises_with_the_archive(index, engine):
    index.add([scan("/near", alike([0.85] + [0.1] * 100))], engine)
    assert [(hit.file, round(hit.llr)) for hit in search(index, engine)] == [("/near", 7)]
    index.add([scan("/others", alike([0.1] * 2000))], engine)
    assert search(index, engine) == []
    assert len(search(index, engine, false_accept=0.5)) == 1


def test_hits_are_those_of_benjamini_and_hochberg_over_every_segment(index, engine, monkeypatch):
    monkeypatch.setattr("earmark.archive.search._BATCH", 64)
    generator = np.random.default_rng(1)
    cosines = generator.permutation([*generator.uniform(0, 0.6, 3000), *generator.uniform(0.7, 1, 150)])
    index.add([scan("/a", alike(cosines))], engine)
    llrs, rate = np.sort(20 * cosines - 10)[::-1], 0.01
    ranks = np.minimum(np.arange(1, len(llrs) + 1), 10 * (3 * len(llrs) / 3600))
    passing = np.flatnonzero(llrs > np.log(len(llrs) / ranks / rate) - 3)
    assert 64 < len(passing) < 150
    np.testing.assert_allclose([hit.llr for hit in search(index, engine)], llrs[: passing[-1] + 1], atol=1e-4)


def test_neighbouring_segments_make_one_hit(index, engine):
    index.add([scan("/a", alike([0.9, 1, 0, 0.95]), gap_s=0.5), scan("/b", alike([0.9, 0.85]), gap_s=4)], engine)
    hits = [(hit.file, hit.start, hit.end, round(hit.llr)) for hit in search(index, engine)]
    assert hits == [("/a", 0, 6.5, 10), ("/a", 10.5, 13.5, 9), ("/b", 0, 3, 8), ("/b", 7, 10, 7)]


def test_a_segment_that_suits_another_enrolled_speaker_better_is_theirs(index, engine):
    index.add([scan("/a", alike([1])), scan("/b", alike([0.92]))], engine)
    gallery = Gallery(engine, ["sister", "voice"], [profile(alike([0.9])[0]), profile(VOICE)])
    assert [[hit.file for hit in find(index, gallery, name)] for name in gallery.names] == [["/b"], ["/a"]]


def test_a_search_fits_older_sqlites_limit_on_variables(index, engine):
    index.add([scan("a", alike([1] * 1000))], engine)
    with index.reading() as connection:
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    assert len(search(index, engine)) == 1000
