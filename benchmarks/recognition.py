"""Identification beside sherpa-onnx with the same network, and through each of earmark's interfaces."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from benchmarks import sherpa_peer
from benchmarks.bench import CORPORA, Bench
from benchmarks.rows import Row, relative, speed_up
from benchmarks.timing import Finished, in_turns, median_runs, run_python, users_environment
from earmark import Recognizer
from earmark.arrays import unit
from earmark.audio import describe
from earmark.plumbing.parallel import worker_count


def folder(bench: Bench) -> Iterator[Row]:
    folders = [(corpus, corpus, bench.wavs(bench.split(corpus).tests, noisy=True), 3.0) for corpus in CORPORA]
    for corpus, kind, files, target in [*folders, (CORPORA[0], "short", bench.short_clips, 2.5)]:
        yield _identify_folder(bench, corpus, kind, files, target)


def _identify_folder(bench: Bench, corpus: str, kind: str, files: list[Path], target: float) -> Row:
    store = bench.store(corpus)

    def identify() -> float:
        done = bench.earmark("identify", files[0].parent, "--json", "--db", store)
        assert len(done.lines) == len(files)
        return done.seconds

    return _beside_peer(bench, f"identify, {_size(files, kind)}", identify, corpus, files[0].parent, target)


def enrolment(bench: Bench) -> Iterator[Row]:
    return (_enrol_folder(bench, corpus) for corpus in CORPORA)


def _enrol_folder(bench: Bench, corpus: str) -> Row:
    """With every check that enrolment makes by default."""
    recordings, copies = bench.enrolments(corpus), bench.scratch / f"enrolment-{corpus}"
    manifest, store = bench.manifest(copies.name, {"enroll": recordings}), copies.with_suffix(".db")
    copies.mkdir()
    files = [Path(shutil.copy(each, copies)) for each in bench.wavs(recordings)]

    def enroll() -> float:
        store.unlink(missing_ok=True)
        # It exits with 2 if it refuses a file, which has then cost as much as any other.
        done = run_python(*bench.arguments("enroll", "--from", manifest, "--json", "--db", store), statuses=(0, 2))
        assert len(done.lines) == len(bench.split(corpus).enrolment)
        return done.seconds

    return _beside_peer(bench, f"enroll, {_size(files, corpus)}", enroll, corpus, copies, 1)


def _size(files: list[Path], kind: str) -> str:
    return f"{len(files)} {kind} files ({sum(describe(file).duration_s or 0 for file in files):,.0f} s)"


def _beside_peer(bench: Bench, work: str, run: Callable[[], float], corpus: str, audio: Path, target: float) -> Row:
    """Of several rounds, the one with the median ratio."""
    rounds = [
        (run(), float(_run_peer(bench, corpus, audio, worker_count()).lines[0])) for _ in range(bench.size(3, quick=1))
    ]
    ours, theirs = sorted(rounds, key=lambda pair: pair[1] / pair[0])[len(rounds) // 2]
    return speed_up(work, ours, "sherpa-onnx, all cores", theirs, "s", at_least=target)


def warm_clip(bench: Bench) -> Iterator[Row]:
    voiceprints = np.load(_peer_voiceprints(bench, CORPORA[0]))

    def peer(threads: int, clip: Path) -> object:
        return (voiceprints @ sherpa_peer.embed(str(bench.model), threads, clip)).argmax()

    clips = bench.clips * bench.size(3, quick=1)
    with Recognizer(bench.store(), model=bench.model) as voices:
        ours, theirs = in_turns([voices.identify, partial(peer, 1)], clips)
    for label, percentile in (("median", 50), ("95th percentile", 95)):
        our_s, their_s = np.percentile([ours, theirs], percentile, axis=1).tolist()
        yield speed_up(f"3 s clip, warm, {label}", our_s, "sherpa-onnx, one thread too", their_s, "ms", at_least=3)
    # Not in turns: its idle threads spin, which would slow whatever ran next.
    threaded_s = float(np.median(in_turns([partial(peer, worker_count())], bench.clips)))
    yield speed_up("3 s clip, warm, median", float(np.median(ours)), "sherpa-onnx, all cores", threaded_s, "ms")


def cold_clip(bench: Bench) -> Iterator[Row]:
    clip, store = bench.clips[0], bench.store()
    ours, *theirs = median_runs(
        [
            lambda _: bench.earmark("identify", clip, "--json", "--db", store),
            lambda _: _run_peer(bench, CORPORA[0], clip, 1),
            lambda _: _run_peer(bench, CORPORA[0], clip, worker_count()),
        ],
        bench.size(7, quick=1),
    )
    yield speed_up("3 s clip, cold command", ours.seconds, "sherpa-onnx script", min(theirs).seconds, "ms", at_least=1)


def interfaces(bench: Bench) -> Iterator[Row]:
    """The cost of a clip through the command and the service, beside the library's."""
    store, rounds = bench.store(), bench.size(3, quick=1)
    with Recognizer(store, model=bench.model) as voices, _service(bench) as client:

        def post(clip: Path) -> None:
            client.post("/v1/identify", files={"audio": clip.read_bytes()}).raise_for_status()

        python_s, http_s = np.median(in_turns([voices.identify, post], bench.clips * rounds), axis=1).tolist()
    [command] = median_runs([lambda _: bench.earmark("identify", bench.clips[0], "--db", store)], rounds)
    yield relative("3 s clip, HTTP on loopback", http_s, "Python, warm", python_s, "ms")
    yield relative("3 s clip, cold command with its table", command.seconds, "Python, warm", python_s, "ms")


@contextmanager
def _service(bench: Bench) -> Iterator[httpx.Client]:
    command = [sys.executable, *bench.arguments("serve", "--port", 0, "--db", bench.store())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=users_environment()) as server:
        try:
            assert server.stderr is not None
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            transport = httpx.HTTPTransport(retries=5)  # it may announce itself a moment before it listens
            with httpx.Client(base_url=address, transport=transport, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def _run_peer(bench: Bench, corpus: str, audio: Path, workers: int) -> Finished:
    return run_python(sherpa_peer.__file__, bench.model, _peer_voiceprints(bench, corpus), audio, workers)


def _peer_voiceprints(bench: Bench, corpus: str) -> Path:
    """Random ones, as many as earmark has: their values do not change the time."""
    path = bench.scratch / f"{corpus}.npy"
    if not path.exists():
        shape = len(bench.split(corpus).enrolment), sherpa_peer.extractor(str(bench.model), 1).dim
        np.save(path, unit(np.random.default_rng(0).standard_normal(shape, np.float32)))
    return path
