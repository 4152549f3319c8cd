import multiprocessing
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import indexing
import numpy as np
import pytest

from earmark.archive.index import Index
from earmark.plumbing.fingerprint import stamp

KILLS = 100
FILES = 12


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "recordings").mkdir()
    for number in range(FILES):
        (tmp_path / "recordings" / f"{number}.wav").write_text(str(number))
    return tmp_path / "recordings"


def start(folder, key, limit_bytes=None):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["earmark.archive", "pytest"])
    ours, theirs = context.Pipe()
    child = context.Process(target=indexing.index, args=(folder.with_name("index"), folder, key, theirs, limit_bytes))
    child.start()
    theirs.close()
    assert ours.recv() == "started"
    return child, ours


def finish(folder, key, limit_bytes=None):
    child, pipe = start(folder, key, limit_bytes)
    outcome = pipe.recv()
    child.join()
    return outcome


def up_to_date(folder):
    """The files that the index holds as they are now, after checking that it holds each of them whole."""
    with closing(Index(folder.with_name("index"))) as index, index.reading() as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        entries, current = index.entries(), set()
        for key in {each.engine_key for each in entries}:
            engine, held = indexing.engine(key), defaultdict(list)
            ids, likeness = index.likeness(np.ones(16), engine)
            products = dict(zip(ids.tolist(), likeness, strict=True))
            for number, path, _ in index.stretches(ids.tolist(), engine):
                held[path].append(products.pop(number))
            assert not any(products.values())
            files = [each.file for each in entries if each.engine_key == key]
            assert index.totals(engine)[:2] == (len(files), sum(map(len, held.values())))
            for path in (
                each.path for each in files if Path(each.path).exists() and each.stamp == stamp(Path(each.path))
            ):
                sums = [np.rint(127 * each["sketch"]).sum() for each in indexing.vectors(path)]
                np.testing.assert_array_equal(held[path], sums)
                current.add(path)
    return current


def test_kills_while_indexing_and_rebuilding_lose_nothing(folder):
    finish(folder, "first")
    began = time.monotonic()
    finish(folder, "second")
    whole_s, generator, key, kills = time.monotonic() - began, np.random.default_rng(0), "second", 0
    held = up_to_date(folder)
    while kills < KILLS:
        for number in generator.choice(FILES + 2, 5, replace=False):
            path = folder / f"{number}.wav"
            path.write_text(str(generator.integers(10**9))) if generator.random() < 0.8 else path.unlink(
                missing_ok=True
            )
            held.discard(str(path))
        key = str(generator.random()) if generator.random() < 0.2 else key
        child, pipe = start(folder, key)
        finished = pipe.poll(generator.uniform(0, whole_s))
        child.kill()
        child.join()
        kills += not finished
        whole_s *= 0.9 if finished else 1.04  # follows the machine's load, so that kills fall all over a run
        before, held = held, up_to_date(folder)
        assert before <= held
    finish(folder, key)
    assert up_to_date(folder) == set(map(str, folder.iterdir()))
    assert {path.name for path in folder.parent.iterdir()} <= {"index", "index-journal", "recordings"}


def test_a_full_disk_stops_indexing_with_one_line_and_it_resumes(folder):
    assert "disk is full" in finish(folder, "key", limit_bytes=150_000)
    kept = len(up_to_date(folder))
    assert 0 < kept < FILES
    assert finish(folder, "key") == {
        "new": FILES - kept,
        "changed": 0,
        "unchanged": kept,
        "moved": 0,
        "deleted": 0,
        "skipped": 0,
        "unreadable": 0,
    }
