"""Nothing that was acknowledged is lost. Children are forked, which makes a hundred of them cheap."""

import multiprocessing
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from toy import ToyEngine, demo_audio, hiss

from earmark import Recognizer
from earmark.clip import analyse
from earmark.engines.base import EMBEDDING
from earmark.errors import StoreError

PATIENCE_S = 120

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


class Child:
    """Runs `work(report)` in a process of its own."""

    def __init__(self, work):
        context = multiprocessing.get_context("fork")
        self._reports, sender = context.Pipe(duplex=False)
        self.process = context.Process(target=work, args=(sender.send,), daemon=True)
        self.process.start()
        sender.close()

    def kill_soon(self, delay_s):
        assert self._reports.poll(PATIENCE_S)
        time.sleep(delay_s)
        self.process.kill()
        return self.finish(exit_code=-9)

    def finish(self, exit_code=0):
        reports = []
        with suppress(EOFError):
            while self._reports.poll(PATIENCE_S):
                reports.append(self._reports.recv())
        self.process.join(PATIENCE_S)
        assert self.process.exitcode == exit_code
        return reports


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_THREADS", "2")
    ToyEngine()  # loads what every child needs
    return tmp_path / "voices.db"


def name_for(seed):
    return f"speaker {seed % 7}"


def enrol(voices, seed):
    voices.enroll(name_for(seed), hiss(seed), force=True)
    return seed


def assert_sound(path, acknowledged, key="toy/1"):
    """The store holds these recordings, and each voiceprint is that of exactly the recordings held."""
    with Recognizer(path, engine=ToyEngine(key)) as voices:
        with voices.store.reading() as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        gallery, engine = voices.gallery(), voices.engine
        held = {name: [each.load().samples for each in voices.recordings(name)] for name in gallery.names}
    for seed in acknowledged:
        assert any(np.array_equal(hiss(seed).samples, samples) for samples in held[name_for(seed)])
    for column, recordings in enumerate(held.values()):
        voiceprint = engine.voiceprint([engine.statistics(analyse(samples)) for samples in recordings])
        np.testing.assert_allclose(
            gallery.scores([{EMBEDDING: each} for each in np.eye(80)])[:, column], voiceprint[EMBEDDING], atol=1e-5
        )


def test_kills_during_enrolment(path):
    moments = random.Random(0)
    for kill in range(100):
        if kill % 4 == 0:  # some kills then fall into the store's creation
            path, acknowledged = path.with_name(f"{kill}.db"), []

        def work(report, path=path, kill=kill):
            voices = Recognizer(path, engine=ToyEngine())
            report(None)
            for seed in count(1000 * kill):
                report(enrol(voices, seed))

        acknowledged += Child(work).kill_soon(moments.uniform(0, 0.03))[1:]
        with Recognizer(path, engine=ToyEngine()) as voices:
            acknowledged.append(enrol(voices, 1000 * kill + 999))
        assert_sound(path, acknowledged)


def test_kills_during_rebuilds(path):
    with Recognizer(path, engine=ToyEngine()) as voices:
        acknowledged = [enrol(voices, seed) for seed in range(9)]
    moments = random.Random(1)
    for kill in range(100):

        def work(report, kill=kill):
            for version in count():
                report(key := f"toy/{kill}.{version}")
                Recognizer(path, engine=ToyEngine(key, max_speakers=9)).gallery()

        interrupted_key = Child(work).kill_soon(moments.uniform(0, 0.05))[-1]
        assert_sound(path, acknowledged, interrupted_key)


@pytest.mark.parametrize("room_bytes", [0, 10_000, 110_000, 170_000])
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(path, room_bytes):
    def work(report):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes))
        voices = Recognizer(path, engine=ToyEngine())
        try:
            for seed in range(200):
                report(enrol(voices, seed))
        except StoreError as error:
            report(str(error))
        if voices.store.exists():  # reading goes on, even with an engine whose voiceprints do not fit
            assert Recognizer(path, engine=ToyEngine("toy/2")).gallery().names == voices.gallery().names

    *acknowledged, message = Child(work).finish()
    assert "disk is full" in message
    assert bool(acknowledged) == (room_bytes > 50_000)
    with Recognizer(path, engine=ToyEngine()) as voices:
        acknowledged.append(enrol(voices, 999))
        assert sum(each.recordings for each in voices.speakers()) == len(acknowledged)
    assert_sound(path, acknowledged)


def test_four_writers_with_readers_beside_them(path):
    done = multiprocessing.get_context("fork").Event()
    ada = demo_audio("ada", 1, 2)

    def writer(number):
        def work(report):
            voices = Recognizer(path, engine=ToyEngine(f"toy/{number % 2}"))  # all four race to create the store
            voices.enroll("ada", ada)
            for seed in range(100 * number, 100 * number + 12):
                report(enrol(voices, seed))
                if seed % 4 == 0:
                    voices.enroll(f"guest {number}", hiss(seed), force=True)
                    voices.forget(f"guest {number}")

        return work

    def reader(report):
        voices = Recognizer(path, engine=ToyEngine("toy/reader", max_speakers=50))
        while not done.wait(0.02):
            if "ada" in voices.gallery().names:
                assert voices.identify(ada).speaker == "ada"
        report(voices.identify(ada).speaker)

    readers = [Child(reader) for _ in range(2)]
    writers = [Child(writer(number)) for number in range(4)]
    try:
        acknowledged = [seed for child in writers for seed in child.finish()]
    finally:
        done.set()
    assert [child.finish() for child in readers] == [["ada"], ["ada"]]
    assert len(acknowledged) == 48
    for key in ("toy/0", "toy/1", "toy/reader"):
        assert_sound(path, acknowledged, key)
    assert len(Recognizer(path).recordings("ada")) == 1


def test_threads_share_one_recognizer(path):
    ada = demo_audio("ada", 1, 2)
    with Recognizer(path, engine=ToyEngine()) as voices, ThreadPoolExecutor(8) as pool:
        voices.enroll("ada", ada)

        def work(seed):
            enrol(voices, seed)
            assert name_for(seed) in voices.gallery().names
            voices.enroll(f"guest {seed}", hiss(seed), force=True)
            assert voices.identify(ada).speaker == "ada"
            voices.forget(f"guest {seed}")
            assert f"guest {seed}" not in voices.gallery().names
            return seed

        acknowledged = list(pool.map(work, range(32)))
    assert_sound(path, acknowledged)


def test_ctrl_c_inside_a_transaction_leaves_the_store_usable(path, monkeypatch):
    def interrupt(statistics):
        raise KeyboardInterrupt

    with Recognizer(path, engine=ToyEngine()) as voices:
        enrol(voices, 0)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(voices.engine, "voiceprint", interrupt)
            enrol(voices, 1)
        enrol(voices, 2)
        assert voices.gallery().names == (name_for(0), name_for(2))
    assert_sound(path, [0, 2])
