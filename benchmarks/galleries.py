"""Identification and enrolment in large stores, beside small ones."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.rows import Row, relative
from benchmarks.timing import Finished, in_turns, median_runs
from earmark import Recognizer
from earmark.arrays import unit
from earmark.corpus import by_speaker
from earmark.engines.base import EMBEDDING, Profile
from earmark.store import EngineCache
from earmark.store.voices import NewRecording

WANTED = "wanted"


def identify(bench: Bench) -> Iterator[Row]:
    few, many = 100, bench.size(100_000, quick=2000)
    stores, clip = [_synthetic_store(bench, size) for size in (many, few)], bench.clips[0]
    with Recognizer(stores[0], model=bench.model) as large, Recognizer(stores[1], model=bench.model) as small:
        warm = np.median(in_turns([large.identify, small.identify], [clip] * bench.size(50, quick=4)), axis=1).tolist()

    def command(store: Path, _: int) -> Finished:
        return bench.earmark("identify", clip, "--json", "--db", store)

    cold = median_runs([partial(command, store) for store in stores], bench.size(5, quick=1))
    assert all(json.loads(run.lines[0])["candidates"][0]["speaker"] == WANTED for run in cold)
    work, beside = f"3 s clip against {many:,} voiceprints", f"against {few}"
    yield relative(f"{work}, warm", warm[0], beside, warm[1], "ms", at_most=2)
    yield relative(f"{work}, cold command", cold[0].seconds, beside, cold[1].seconds, "ms", at_most=2)
    yield relative(f"{work}, peak memory", cold[0].peak_bytes, "the limit", 1e9, "MB", at_most=1)


def add_speaker(bench: Bench) -> Iterator[Row]:
    few, many = 10, bench.size(10_000, quick=1500)
    newcomers = [own[0] for own in by_speaker(bench.split().tests).values()][-10:]
    stores, files = [_synthetic_store(bench, size) for size in (many, few)], bench.wavs(newcomers)

    def command(store: Path, number: int) -> Finished:
        return bench.earmark("enroll", f"typed {number}", files[number], "--db", store)

    def call(voices: Recognizer, number: int) -> None:
        voices.enroll(f"called {number}", files[number])

    rounds = bench.size(3, quick=1)
    cold = median_runs([partial(command, store) for store in stores], rounds)
    with Recognizer(stores[0], model=bench.model) as large, Recognizer(stores[1], model=bench.model) as small:
        seconds = in_turns([partial(call, large), partial(call, small)], range(rounds + 1, 2 * rounds + 4))
    warm = np.median(seconds, axis=1).tolist()
    work, beside = f"Adding a speaker to {many:,}", f"to {few}"
    yield relative(f"{work}, warm", warm[0], beside, warm[1], "ms", at_most=1.5)
    yield relative(f"{work}, cold command", cold[0].seconds, beside, cold[1].seconds, "ms", at_most=1.5)


def _synthetic_store(bench: Bench, size: int) -> Path:
    """The speaker of the first clip, another real one, and copies of that one with random embeddings and no audio."""
    path, rng = bench.scratch / f"synthetic-{size}.db", np.random.default_rng(0)
    other = bench.wavs(bench.split().background[:1])
    with Recognizer(path, model=bench.model) as voices:
        voices.enroll(WANTED, bench.clips[0], force=True)
        voices.enroll("other", *other, force=True)
        store, cache = voices.store, EngineCache(voices.store, voices.engine.key)
        [(_, (arrays, quality))] = cache.voiceprints([store.speaker_id("other")]).values()
        with store.writing():
            for name in map(str, range(size - 2)):
                [recording_id] = store.add(name, [NewRecording("synthetic", b"", 0, quality, b"")])
                assert recording_id is not None
                embedding = unit(rng.standard_normal(arrays[EMBEDDING].shape, np.float32))
                cache.save_voiceprint(
                    store.speaker_id(name), Profile(arrays | {EMBEDDING: embedding}, quality), [recording_id]
                )
    return path
